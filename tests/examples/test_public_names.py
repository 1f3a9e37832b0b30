"""The examples are copied into users' projects, so they may use only what we promise to keep."""

import ast
from pathlib import Path

import pytest

import rota
import rota_eval

EXAMPLES = Path(__file__).parents[2] / "examples"
OURS = {"rota", "rota_eval", "rota_cli", "pipeline", "assets_defs", "raw_icons"}
PUBLIC = {
    "rota",
    "rota_eval",
    "rota.wrappers",
    "rota.wrappers.PanelObservation",
    "rota.wrappers.ShapedReward",
}
PUBLIC |= {f"{package.__name__}.{name}" for package in (rota, rota_eval) for name in package.__all__}


def private_names(source):
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            names.add(f"{node.value.id}.{node.attr}")
    return {name for name in names - PUBLIC if name.partition(".")[0] in OURS}


@pytest.mark.parametrize("path", sorted(EXAMPLES.rglob("*.py")), ids=lambda path: path.name)
def test_an_example_uses_only_public_names(path):
    assert not private_names(path.read_text(encoding="utf-8"))


def test_a_private_name_would_be_found():
    source = "import rota, pipeline\nfrom rota_eval.game import Game\nrota.load(rota.actions)"
    assert private_names(source) == {"pipeline", "rota_eval.game.Game", "rota.actions"}
