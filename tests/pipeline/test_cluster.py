import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager

import pytest

from pipeline.engine import cluster
from pipeline.engine.workers import map_items
from pipeline.stages.paths.raycast import import_open3d
from rota import RotaError
from tests.pipeline.helpers import build_release, files_of, start_build, wait_for

WAIT_FOR_WORKERS = (
    "import distributed, sys; "
    "distributed.Client(sys.argv[1], timeout=120).wait_for_workers(int(sys.argv[2]), 120)"
)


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
        subprocess.run([sys.executable, "-c", WAIT_FOR_WORKERS, address, "2"], check=True)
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


@pytest.fixture
def small_cluster(tmp_path):
    """A scheduler, and a worker on which Open3D is neither installed nor importable."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    (preload := tmp_path / "without_open3d.py").write_text(
        "import sys\n"
        "from rota import code_version as versions\n"
        "sys.modules['open3d'] = None\n"
        "versions.library_version = lambda n, real=versions.library_version: n != 'open3d' and real(n)\n"
    )
    worker = "worker", address, "--no-nanny", "--nthreads", "1", "--preload", str(preload)
    with (
        dask(tmp_path / "scheduler", "scheduler", "--port", str(port)) as scheduler,
        dask(tmp_path / "one", *worker),
    ):
        subprocess.run([sys.executable, "-c", WAIT_FOR_WORKERS, address, "1"], check=True)
        yield scheduler, address


@pytest.mark.slow
def test_workers_need_no_open3d_and_a_silent_or_dead_scheduler_ends_the_build(tmp_path, small_cluster):
    scheduler, address = small_cluster
    with closing(cluster.ClusterWorkers(address)) as workers:
        with pytest.raises(RotaError, match="needs Open3D"):
            workers.require(import_open3d)
        needs_open3d = workers.on_our_code(abs, [import_open3d.__module__])
        with pytest.raises(RotaError, match="other code or library versions"):
            list(map_items(workers, needs_open3d, [("one", 1)], 1))
    impatient = "from pipeline.engine import cluster; cluster._ANSWER_SECONDS = 5; "
    impatient += "from rota_cli.main import main; raise SystemExit(main())"
    with start_build(tmp_path, "--scheduler", address, rota=[sys.executable, "-c", impatient]) as build:
        wait_for(tmp_path / "cache/solids", build)
        scheduler.send_signal(signal.SIGSTOP)
        errors = build.communicate(timeout=120)[1]
    assert (build.returncode, "Traceback" in errors) == (1, False), errors
    assert "it has not answered for 5 s" in errors
    scheduler.send_signal(signal.SIGCONT)
    with start_build(tmp_path, "--scheduler", address) as build:
        wait_for(tmp_path / "cache/fidelity", build)
        scheduler.send_signal(signal.SIGSTOP)
        time.sleep(3)
        build.send_signal(signal.SIGINT)
        errors = build.communicate(timeout=120)[1]
    assert (build.returncode, "Traceback" in errors) == (130, False), errors
    scheduler.send_signal(signal.SIGCONT)
    (afresh := tmp_path / "afresh").mkdir()
    with start_build(afresh, "--scheduler", address) as build:
        wait_for(afresh / "cache/outlines", build)
        scheduler.kill()
        errors = build.communicate(timeout=120)[1]
    assert (build.returncode, "Traceback" in errors) == (1, False), errors
    assert "Lost the Dask scheduler" in errors


@pytest.mark.slow
def test_a_scheduler_that_is_frozen_from_the_start_ends_the_build(tmp_path):
    impatient = "from pipeline.engine import cluster; cluster._ANSWER_SECONDS = 1; "
    impatient += "from rota_cli.main import main; raise SystemExit(main())"
    # Like a frozen process, a socket that only listens takes a connection and says nothing.
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        with start_build(tmp_path, "--scheduler", address, rota=[sys.executable, "-c", impatient]) as build:
            errors = build.communicate(timeout=60)[1]
    assert (
        errors == f"rota: error: Cannot reach a Dask scheduler at {address}: it has not answered for 1 s.\n"
    )


def test_a_worker_with_other_code_is_refused():
    with pytest.raises(RotaError, match="other code or library versions"):
        cluster._run_checked(["pipeline.graph"], "another version", print)


def test_without_dask_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(RotaError, match=r"\.\[cluster\]"):
        cluster.ClusterWorkers("tcp://127.0.0.1:1")
