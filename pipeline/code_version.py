"""A hash of the code that a stage runs, so that an edit recomputes that stage and no other."""

import ast
import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_OUR_PACKAGES = ("pipeline", "rota")
_DISTRIBUTIONS = {"PIL": ("pillow",), "pathops": ("skia-pathops",), "open3d": ("open3d", "open3d-cpu")}


@cache
def code_version(module: str) -> str:
    """Covers the module, all of our modules that it imports at any depth, and their libraries' versions."""
    versions, waiting = {}, [module]
    while waiting:
        name = waiting.pop()
        if name not in versions:
            versions[name], imports = _inspect(name)
            waiting += imports
    return hashlib.sha256(repr(sorted(versions.items())).encode()).hexdigest()


@cache
def library_version(name: str) -> str | None:
    for distribution in _DISTRIBUTIONS.get(name, (name,)):
        try:
            return metadata.version(distribution)
        except metadata.PackageNotFoundError:
            continue
    return None


def _source_file(module: str) -> Path | None:
    base = _ROOT.joinpath(*module.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


@cache
def _inspect(module: str) -> tuple[str | None, list[str]]:
    path = _source_file(module) if module.partition(".")[0] in _OUR_PACKAGES else None
    if path is None:
        return library_version(module), []
    source = path.read_text(encoding="utf-8")
    imports = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            # `from package import module` depends on that module alone.
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            imports += [name if _source_file(name) else node.module for name in names]
    named = [name if name.partition(".")[0] in _OUR_PACKAGES else name.partition(".")[0] for name in imports]
    return hashlib.sha256(source.encode()).hexdigest(), named
