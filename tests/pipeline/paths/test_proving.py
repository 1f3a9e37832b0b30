"""The proof as a stage of the build, and as an examination of a release."""

from dataclasses import replace

import pytest

import rota
from pipeline.config.settings import settings_of
from pipeline.graph import GRAPH
from pipeline.proof import Proof
from pipeline.release.changes import compare
from rota_cli.main import main
from rota_cli.tools import examine
from rota_cli.tools.summary import summarise
from tests.pipeline.helpers import (
    build_release,
    copy_icons,
    misses,
    open_build,
    rewrite,
    run_stages,
    with_fault,
)

pytestmark = pytest.mark.slow

PROVE = {"enabled": True}
NO_SEARCH = {"pose_budget": 0}


def column(folder, name):
    return rota.load(folder).table([name])[name].to_pylist()


def test_a_proof_is_recorded_only_when_it_was_run_and_changes_nothing_else(tmp_path, capsys):
    plain = build_release(tmp_path, limit=3, out="plain")
    assert column("plain", "proof") == [None] * 3
    assert "proved" not in summarise(plain)
    proved = build_release(tmp_path, limit=3, proof=PROVE)
    assert column("release", "proof") == ["proved"] * 3
    assert "3 of 3 paths proved shortest" in summarise(proved)
    assert set(misses(proved)) == {"proofs", "references", "steps", "splits", "release"}
    assert misses(build_release(tmp_path, limit=3, proof=PROVE)) == {}
    assert main(["diff", "plain", "release"]) == 1
    assert capsys.readouterr().out.count(": proof\n") == 3
    assert settings_of(GRAPH, {"prove": True})["folder"] == settings_of(GRAPH, {})["folder"]


def test_a_refuted_path_gives_way_to_the_shortest(tmp_path, release):
    build = build_release(tmp_path, limit=3, search=NO_SEARCH, proof=PROVE)
    refuted = column("release", "reference_method").count("proof")
    assert refuted
    assert column("release", "proof") == ["proved"] * 3
    assert f"refuted {refuted} paths" in summarise(build)
    for task_id, task in rota.load("release").items():
        assert task.reference_length == release[task_id].reference_length
    assert main(["verify", "release", "--prove"]) == 0


def test_too_small_a_budget_leaves_tasks_undecided(tmp_path):
    build = build_release(tmp_path, limit=2, proof=PROVE | {"work_budget": 0})
    assert column("release", "proof") == ["undecided"] * 2
    assert "0 of 2 paths proved shortest; 2 undecided" in summarise(build)


def test_a_proof_of_another_length_is_blocked(tmp_path):
    graph = with_fault("proofs", lambda proved: replace(proved, length=proved.length - 1))
    with pytest.raises(rota.RotaError, match="the prover did not say"):
        build_release(tmp_path, limit=1, proof=PROVE, graph=graph)


def test_references_made_without_the_proof_are_stale_with_it(tmp_path):
    build_release(tmp_path, limit=1)
    with pytest.raises(rota.RotaError, match="Materialize `proofs` first"):
        run_stages(open_build(tmp_path, limit=1, proof=PROVE), ["release"])


def test_verify_proves_a_release_of_format_1(release_path, capsys):
    assert column(release_path, "proof") == [None] * 12
    assert main(["verify", str(release_path), "--prove"]) == 0
    assert "12 of 12 paths proved shortest" in capsys.readouterr().out


def test_a_release_that_lacks_the_column_equals_one_with_nulls(tmp_path, release_path):
    build_release(tmp_path, limit=12)
    changes = compare(rota.load(release_path), rota.load(tmp_path / "release"))
    # Only the last digits of the fidelity check have changed since that release was made.
    assert set().union(*changes.columns.values()) <= {"front_iou"}


def test_verify_refutes_a_longer_path_whatever_the_release_claims(tmp_path, capsys):
    build_release(
        tmp_path, copy_icons(tmp_path / "icons", [0]), search=NO_SEARCH, proof=PROVE | {"work_budget": 0}
    )
    rewrite(tmp_path / "release", "tasks/train-00000.parquet", lambda row: {"proof": "proved"})
    assert main(["verify", "release"]) == 0
    assert main(["verify", "release", "--prove"]) == 1
    assert "refuted by the shorter path" in capsys.readouterr().out


def test_verify_finds_claims_that_it_cannot_confirm(tmp_path, capsys, monkeypatch):
    build_release(tmp_path, limit=1, out="plain")
    rewrite(tmp_path / "plain", "tasks/train-00000.parquet", lambda row: {"proof": "proved"})
    assert main(["verify", "plain"]) == 1
    assert "whether a proof was run" in capsys.readouterr().out
    build_release(tmp_path, limit=1, proof=PROVE)
    monkeypatch.setattr(examine, "prove", lambda *arguments: Proof("undecided", None, 0))
    assert main(["verify", "release", "--prove"]) == 1
    assert "stored as proved, but comes out undecided" in capsys.readouterr().out
