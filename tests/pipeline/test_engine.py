import re
import sys
from pathlib import Path

import pytest

from pipeline.config.settings import settings_of
from pipeline.engine.graph import Graph
from pipeline.engine.stage import stage, steps_in
from pipeline.engine.tables import Items
from pipeline.graph import GRAPH, MODULES
from pipeline.results import Outline, Solid
from rota import code_version as versions
from rota_cli.tools.summary import summarise
from tests.pipeline.helpers import build_release, open_build

ARCHITECTURE = Path(__file__).parents[2] / "docs/guides/contributing.md"


@pytest.fixture
def version_with(tmp_path, monkeypatch):
    """Write some files, and give the code version of `mine.sub.stage`."""
    monkeypatch.syspath_prepend(tmp_path)

    def forget():
        for remembered in (versions.code_version, versions._inspect, versions._is_ours, versions._find):
            remembered.cache_clear()

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        forget()
        return versions.code_version("mine.sub.stage")

    yield write
    forget()


@pytest.mark.parametrize(
    ("line", "edited", "counts"),
    [
        ("from . import near", "mine/sub/near.py", True),
        ("from .near import X", "mine/sub/near.py", True),
        ("from .near import *", "mine/sub/near.py", True),
        ("from .. import far", "mine/far.py", True),
        ("from ..far import X", "other/deep.py", True),
        ("from . import X", "mine/far.py", True),
        ("import other.deep", "other/deep.py", True),
        ("import alone", "alone.py", True),
        ("def f():\n    try:\n        pass\n    except E:\n        import alone", "alone.py", True),
        ("", "mine/__init__.py", True),
        ("from . import near", "mine/far.py", False),
        ("if TYPE_CHECKING:\n    import alone", "alone.py", False),
        ("if not TYPE_CHECKING:\n    import alone", "alone.py", True),
    ],
)
def test_a_code_version_follows_every_kind_of_import(version_with, line, edited, counts):
    files = dict.fromkeys(["mine/__init__.py", "mine/sub/near.py", "other/deep.py", "alone.py"], "X = 1\n")
    files |= {"mine/sub/__init__.py": "from ..far import X", "mine/far.py": "from other.deep import X"}
    before = version_with(files | {"mine/sub/stage.py": line})
    assert (version_with({edited: "X = 2\n"}) != before) == counts


def test_a_library_counts_by_its_version(version_with, monkeypatch):
    before = version_with({"mine/sub/stage.py": "from PIL import Image\nimport json, not_installed"})
    assert versions.library_version("PIL") == sys.modules["PIL"].__version__
    monkeypatch.setattr(versions, "library_version", lambda name: "99" if name == "PIL" else None)
    assert version_with({}) != before


def _plan(origin, solids): ...


@pytest.mark.parametrize(
    ("parameters", "options", "refused"),
    [
        ("solids: Solid, origin", {}, "origin"),
        ("solids: Solid, plan", {}, "plan"),
        ("solids: Solid, result", {}, "result"),
        ("solids: Solid, run", {}, "run"),
        ("solids: Items[Solid], origin", {}, "origin"),
        ("solids: Solid, plan", {"plan": _plan}, "solids"),
        ("solids: Solid", {"find_rejection": lambda result, origin: None}, "origin"),
        ("solids: Solid, beam_widht", {}, "beam_widht"),
    ],
)
def test_the_graph_refuses_a_parameter_that_would_get_no_value(parameters, options, refused):
    names = {"Solid": Solid, "Items": Items}
    exec(f"def mine({parameters}) -> int: ...", names)
    with pytest.raises(TypeError, match=f"`mine` takes `{refused}`"):
        Graph([*GRAPH, stage(**options)(names["mine"]).step]).require_settings(settings_of(GRAPH, {}))


def test_a_stage_must_name_its_inputs_and_settings_truly(tmp_path):
    @stage()
    def mistyped(solids: Outline) -> int: ...

    @stage()
    def misspelt(solids: Solid, beam_widht: int) -> int: ...

    with pytest.raises(TypeError, match=r"`mistyped` must take `solids` as .*Solid"):
        Graph([*GRAPH, mistyped.step])
    with pytest.raises(TypeError, match="`beam_widht`, which is no setting and no earlier stage"):
        open_build(tmp_path, graph=Graph([*GRAPH, misspelt.step]))


@pytest.mark.slow
def test_the_manuals_new_stage_is_one_file_and_one_line(tmp_path, monkeypatch):
    import trimesh

    from assets_defs.assets import asset_of, check_of
    from assets_defs.execution import materialize
    from pipeline import stages

    (source,) = re.findall(r"```python\n(.*?)```", ARCHITECTURE.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "volumes.py").write_text(source)
    monkeypatch.setattr(stages, "__path__", [*stages.__path__, str(tmp_path)])
    graph = Graph(steps_in(*MODULES, "pipeline.stages.volumes"))
    build_release(tmp_path, limit=2)
    materialize(build := open_build(tmp_path, limit=2, graph=graph))
    assert re.search(r"^solids +2 +0 .*^volumes +0 +2 ", summarise(build), re.MULTILINE | re.DOTALL)
    assert [key.to_user_string() for key in asset_of(graph.stages["volumes"]).dependency_keys] == ["solids"]
    assert next(iter(check_of(graph.checks["volumes_fit_in_the_ball"]).check_specs)).blocking
    for name, solid in build.items("solids").items():
        expected = trimesh.Trimesh(solid.vertices, solid.faces).volume
        assert build.items("volumes")[name].volume == pytest.approx(expected, rel=1e-4)
