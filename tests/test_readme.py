"""Each `rota` line of the README runs as it stands, in its order, through the installed command."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.pipeline.helpers import copy_icons

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
SCRIPT = "".join(re.findall(r"^```sh\n(.*?)^```", README, re.DOTALL | re.MULTILINE))
ROTA = shutil.which("rota", path=Path(sys.executable).parent)


def serves_its_page(command, folder):
    with subprocess.Popen(
        [*command, "--port", "0", *["--no-browser"] * (command[1] != "serve")],
        cwd=folder,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
            return httpx.get(address, trust_env=False, timeout=60).is_success
        finally:
            server.terminate()


@pytest.mark.slow
def test_every_command_runs(stored_history, tmp_path):
    # Twelve tasks stand in for `make release`, which CI runs whole.
    shutil.copytree(Path(__file__).parent / "data/proved/release", tmp_path / "build/release")
    copy_icons(tmp_path / "my-icons", range(7))
    copy_icons(tmp_path / "more-icons", [8])
    lines = re.findall(r"^rota (.*)", SCRIPT.replace("single_00270", "single_00002"), re.MULTILINE)
    assert len(lines) >= 7
    for line in lines:
        command = [ROTA, *shlex.split(line, comments=True)]
        if command[1] in ("play", "serve", "dev"):
            assert serves_its_page(command, tmp_path)
            continue
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (result.returncode, bool(result.stdout)) == (0, True), (
            f"{line}\n{result.stdout}\n{result.stderr}"
        )
