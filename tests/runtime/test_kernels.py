"""The compiled renderers as programs: their exact bits, their threads, and their cache on disk."""

import copy
import gc
import json
import os
import pickle
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rota.render import shading
from rota.render.mesh import Mesh
from rota.render.silhouette import WORDS, Silhouettes, render_each
from tests.runtime import pinned_renders

pytestmark = pytest.mark.slow

PINNED = json.loads((pinned_renders.DATA / "renders.json").read_text())
POSES = pinned_renders.poses(0)[-12:]


def test_every_render_has_the_bits_of_the_first_release():
    assert pinned_renders.checksums() == PINNED


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names an x86 CPU")
def test_a_cpu_without_wide_vectors_gives_the_same_bits(tmp_path):
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, pinned_renders.__file__], env=os.environ | settings)
    assert json.loads(output) == PINNED


def test_threads_do_not_share_working_memory(release):
    def draw(task):
        return [(task.shaded(pose).tobytes(), task.iou(pose)) for pose in POSES]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw, release.values())) == [draw(task) for task in release.values()]


def test_an_interrupted_view_leaves_no_trace_in_the_next(release, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    task = release["single_00000"]
    expected = task.shaded(POSES[0])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shading, "_shade", interrupt)
        task.shaded(POSES[1])
    assert np.array_equal(task.shaded(POSES[0]), expected)


def test_one_call_draws_a_different_solid_for_each_pose(release):
    solids = [task.solid.views for task in release.values()]
    handles = np.array([views.handle for views in solids])
    pictures, scores = np.zeros((12, WORDS), np.uint64), np.empty(12)
    for poses in (POSES, POSES[::-1].copy()):
        render_each(handles, poses, pictures, scores)
        expected = [views.render(pose) for views, pose in zip(solids, poses, strict=True)]
        assert np.array_equal(pictures, [picture[0] for picture, _ in expected])
        assert scores.tolist() == [score[0] for _, score in expected]
    with pytest.raises(ValueError, match=r"shape \(12, 1600\)"):
        render_each(handles, POSES, pictures[:5], scores)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda views: pickle.loads(pickle.dumps(views))])
def test_a_copy_draws_from_its_own_memory(release, duplicate):
    task = release["single_00001"]
    views = Silhouettes(Mesh(task.vertices, task.faces), release["single_00002"].solid.views.target)
    expected, twin = views.iou(POSES), duplicate(views)
    views.mesh.crease_normals[:] = 0
    del views
    gc.collect()
    assert twin.iou(POSES).tolist() == expected.tolist() != task.iou(POSES).tolist()


@pytest.mark.parametrize(
    "line",
    [
        "from mine.numbers import ANSWER",
        "from ..numbers import ANSWER",
        "from mine import numbers\nANSWER = numbers.ANSWER",
    ],
)
def test_a_kernel_is_compiled_again_when_a_module_that_it_imports_changes(tmp_path, line):
    (tmp_path / "mine/deep").mkdir(parents=True)
    (tmp_path / "mine/__init__.py").touch()
    (tmp_path / "mine/deep/__init__.py").write_text(line)
    (tmp_path / "mine/deep/asking.py").write_text(
        "from rota.kernels.jit import kernel\nfrom . import ANSWER\n@kernel\ndef ask(): return ANSWER\n"
    )
    program = "from mine.deep.asking import ask; print(ask(), len(ask.stats.cache_hits))"
    for answer, cached in ((1, 0), (1, 1), (22, 0)):
        (tmp_path / "mine/numbers.py").write_text(f"ANSWER = {answer}\n")
        output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
        assert output == f"{answer} {cached}\n"
