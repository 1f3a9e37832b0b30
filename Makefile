PYTHON ?= python3
BIN := .venv/bin
# The lock file pins versions; pyproject.toml says which packages each extra needs.
PIP := $(BIN)/python -m pip install --disable-pip-version-check --constraint requirements.lock
UV := $(BIN)/uv pip install --python $(BIN)/python --constraint requirements.lock
# uv is several times faster, but reads none of pip's settings. Behind a mirror, use `make INSTALLER=PIP`.
INSTALLER ?= UV
INSTALL := $($(INSTALLER))
# uv leaves it to Python to compile the few modules that are used, so Python must be allowed to keep them.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: release test test-extras quick dev lint docs raycast lock

release: .venv/.core
	$(BIN)/rota build

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4

test-extras: .venv/.dev .venv/.raycast .venv/.train
	ROTA_TESTS_REQUIRE=extras OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 -m extras

quick: .venv/.dev
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 -m "not slow" --ignore tests/examples

dev: .venv/.core
	$(BIN)/rota dev $(DAGSTER_FLAGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/python docs/generate.py
	$(BIN)/mkdocs build --strict

raycast: .venv/.raycast
	$(BIN)/rota verify --raycast

lock: .venv/.dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate --quiet --output-file requirements.lock

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Python 3.11 to 3.14 is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(PIP) --quiet uv

.venv/.core: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/.dev: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable '.[dev,eval,cluster]'
	@touch $@ .venv/.core

# pip, since it can be pointed at a build of PyTorch for the CPU, where uv takes the one for CUDA.
.venv/.train: pyproject.toml requirements.lock | $(BIN)/uv
	$(PIP) --no-compile --editable '.[train,finetune]'
	@touch $@ .venv/.core

.venv/.raycast: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable '.[raycast]'
	@touch $@ .venv/.core
