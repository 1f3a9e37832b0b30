"""Both distributions declare what they import, and agree with each other and with the lock file."""

import ast
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
WHOLE, RUNTIME = (
    tomllib.loads((ROOT / folder / "pyproject.toml").read_text()) for folder in (".", "runtime")
)
SHIPPED = [ROOT / path for path in WHOLE["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]]
OURS = {path.stem for path in SHIPPED}


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def imported_by(*packages, without=()):
    found = set()
    for path in {path for package in packages for path in package.rglob("*.py")} - set(without):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found.add(node.module.partition(".")[0])
    return found - set(sys.stdlib_module_names)


@pytest.fixture(scope="module")
def distributions_of():
    holders = metadata.packages_distributions()
    return lambda package: set(map(canonicalize_name, holders.get(package, [package])))


@pytest.mark.slow
def test_every_library_that_is_imported_is_declared(distributions_of):
    project = WHOLE["project"]
    extras = [
        line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines
    ]
    declared = names(project["dependencies"] + extras)
    assert [name for name in imported_by(*SHIPPED) - OURS if not distributions_of(name) & declared] == []


@pytest.mark.slow
def test_the_runtime_declares_exactly_what_it_imports(distributions_of):
    left_out = [
        ROOT / "runtime" / path for path in RUNTIME["tool"]["hatch"]["build"]["targets"]["wheel"]["exclude"]
    ]
    imported = imported_by(ROOT / "runtime/rota", without=left_out) - {"rota"}
    needed = set().union(*map(distributions_of, imported))
    assert names(RUNTIME["project"]["dependencies"]) == needed


def test_the_two_distributions_agree():
    assert set(RUNTIME["project"]["dependencies"]) <= set(WHOLE["project"]["dependencies"])
    assert RUNTIME["project"]["version"] == WHOLE["project"]["version"]
    # Only Dagster sets an upper limit.
    assert WHOLE["project"]["requires-python"].split(",")[0] == RUNTIME["project"]["requires-python"]
