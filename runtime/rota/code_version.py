"""A hash of the code that a stage or a kernel runs, so that an edit renews its cache and no other."""

import ast
import hashlib
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

# Asking the metadata which distribution holds a package takes a second, so these few are spelled out.
_DISTRIBUTIONS = {
    "PIL": "pillow",
    "pathops": "skia-pathops",
    "open3d": "open3d-cpu",
    "freetype": "freetype-py",
    "yaml": "pyyaml",
}
_all_distributions = cache(metadata.packages_distributions)


@cache
def code_version(*modules: str) -> str:
    """Hash these modules and whatever they import, at any depth and also inside functions.

    An installed library counts by its version, and any other code by its text.
    """
    return hashlib.sha256(repr(sorted(_versions(modules).items())).encode()).hexdigest()


def libraries_of(*modules: str) -> dict[str, str | None]:
    """The version of each installed distribution that these modules import, directly or through our code."""
    found = _versions(modules)
    return dict(
        sorted(
            (_DISTRIBUTIONS.get(n, n).lower(), found[n])
            for n in found
            if found[n] and "." not in n and not _is_ours(n)
        )
    )


def _versions(modules: Iterable[str]) -> dict[str, str | None]:
    versions, waiting = {}, list(modules)
    while waiting:
        if (name := waiting.pop()) not in versions:
            versions[name], imports = _inspect(name)
            waiting += imports
    return versions


def own_code_version(module: str, leaving_out: Collection[str]) -> str:
    """Hash the text of a user's module, and of the user's other modules that it imports, at any depth.

    Its own package counts even if it is installed. Libraries and the packages in `leaving_out` do not.
    """
    for cached in (_find, _is_ours):  # loading a user's module changes the search path
        cached.cache_clear()

    def counts(top: str) -> bool:
        return top == module.partition(".")[0] or (top not in leaving_out and _is_ours(top))

    sources, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) and name not in sources and counts(name.partition(".")[0]):
            sources[name] = _source(name)
            waiting.append(name.rpartition(".")[0])
            with suppress(SyntaxError):  # in a module that is imported late, or never
                waiting += _imports(ast.parse(sources[name]), _package_of(name), counts)
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()


@cache
def library_version(name: str) -> str | None:
    """The version of the distribution of this name, or of the one that holds this package."""
    for distribution in (name, _DISTRIBUTIONS.get(name, name)):
        for found in metadata.distributions(name=distribution):
            return found.version
    return next(map(metadata.version, _all_distributions().get(name, ())), None) if _find(name) else None


@cache
def _inspect(module: str) -> tuple[str | None, list[str]]:
    """A module's own version, and the modules that it imports."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:
        return None, []
    if not _is_ours(top):
        return (library_version(top), []) if module == top else (None, [top])
    imports = list(_imports(ast.parse(_source(module)), _package_of(module), _is_ours))
    # The packages above it run too, but what they import is only there for others to use.
    above = [_source(module[:end]) for end, letter in enumerate(module) if letter == "."]
    return hashlib.sha256(b"".join([*above, _source(module)])).hexdigest(), imports


def _package_of(module: str) -> str:
    return module if getattr(_find(module), "submodule_search_locations", None) else module.rpartition(".")[0]


def _imports(parent: ast.AST, package: str, by_text: Callable[[str], bool]) -> Iterator[str]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            try:
                base = resolve_name("." * node.level + (node.module or ""), package)
            except ImportError:  # a script may try a relative import, and fall back on a plain one
                continue
            for name in (f"{base}.{alias.name}" for alias in node.names):
                # `from package import module` depends on that module alone.
                yield name if by_text(base.partition(".")[0]) and _find(name) else base
        elif isinstance(node, ast.If) and ast.unparse(node.test).removeprefix("typing.") == "TYPE_CHECKING":
            yield from _imports(ast.Module(node.orelse, []), package, by_text)
        elif isinstance(node, ast.stmt | ast.excepthandler | ast.match_case):
            yield from _imports(node, package, by_text)


@cache
def _is_ours(top: str) -> bool:
    """Whether a top-level package can change with no new version: this project's, or a user's own."""
    if top in sys.stdlib_module_names or not (spec := _find(top)):
        return False
    places = [spec.origin] if spec.origin else spec.submodule_search_locations or []
    if not any({"site-packages", "dist-packages"} & set(Path(place).parts) for place in places):
        return True
    return top == __package__ or ("-packages" in __file__ and top in _installed_with_us())


@cache
def _installed_with_us() -> set[str]:
    return {file.parts[0] for ours in metadata.distributions(name="rota-bench") for file in ours.files or ()}


@cache
def _find(module: str) -> ModuleSpec | None:
    """Find a module without importing it or the packages above it."""
    parent, _, name = module.rpartition(".")
    if not parent:
        return getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
    folders = (above := _find(parent)) and above.submodule_search_locations
    return PathFinder.find_spec(name, list(folders)) if folders else None


def _source(module: str) -> bytes:
    spec = _find(module)
    return Path(spec.origin).read_bytes() if spec and spec.origin and spec.origin.endswith(".py") else b""
