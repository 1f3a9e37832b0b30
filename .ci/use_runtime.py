"""Use an install of rota-bench-env alone: see that it is small, and solve a task of a copied release."""

import importlib
import pkgutil
import sys
from importlib import metadata, util

import gymnasium

import rota

installed = sorted({found.name for found in metadata.distributions()} - {"pip", "setuptools"})
print(len(installed), "distributions:", *installed)
assert len(installed) <= 12
assert not any(map(util.find_spec, ["dagster", "manifold3d", "pipeline", "scipy", "shapely", "trimesh"]))
for module in pkgutil.walk_packages(rota.__path__, "rota."):
    importlib.import_module(module.name)

release = rota.load(sys.argv[1])
env = gymnasium.make("rota/Align-v0", release=release, split="test")
_, info = env.reset(seed=0)
for action in rota.shortest_path(release[info["task_id"]], info["pose"]):
    *_, info = env.step(action)
assert info["success"]
