import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from pipeline.engine import cluster
from rota import RotaError
from tests.pipeline.helpers import build_release, files_of, start_build, wait_for


@contextmanager
def dask(folder, *arguments):
    folder.mkdir()
    command = [
        sys.executable,
        "-m",
        "dask",
        *arguments,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_bytes(
    tmp_path,
):
    (local := tmp_path / "local" / "build").mkdir(parents=True)
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(dask(tmp_path / "scheduler", "scheduler", "--port", str(port)))
        workers = [
            stack.enter_context(dask(tmp_path / name, "worker", address, "--no-nanny", "--nthreads", "1"))
            for name in ("one", "two")
        ]
        wait = (
            "import distributed, sys; distributed.Client(sys.argv[1], timeout=120).wait_for_workers(2, 120)"
        )
        subprocess.run([sys.executable, "-c", wait, address], check=True)
        with start_build(tmp_path, "--scheduler", address, "--prove") as build:
            wait_for(tmp_path / "cache/solids", build)
            workers[0].kill()
            errors = build.communicate(timeout=300)[1]
    assert build.returncode == 0, errors
    assert files_of(tmp_path / "release") == files_of(
        build_release(local, limit=24, proof={"enabled": True}).settings["folder"]
    )
    # The cache path is relative, so a worker that used it would have left one in its own folder.
    assert not list(tmp_path.glob("*/cache"))


def test_a_worker_with_other_code_is_refused():
    with pytest.raises(RotaError, match="other code or library versions"):
        cluster._run_checked(["pipeline.graph"], "another version", print)


def test_without_dask_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(RotaError, match=r"\.\[cluster\]"):
        cluster.ClusterWorkers("tcp://127.0.0.1:1")
