"""`make test` passes with only what it installs, and `make test-extras` cannot pass by skipping."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

BARE_PYTEST = """
import sys, pytest
sys.modules.update(dict.fromkeys(["torch", "trl", "transformers", "stable_baselines3", "open3d"]))
sys.exit(pytest.main())
"""
NEED_EXTRAS = ["tests/examples", "tests/pipeline/paths/test_raycast.py::test_rays_agree_with_the_renderer"]
NEEDS_A_BROWSER = "tests/pipeline/svg/test_chromium.py"


def run_bare(required, *arguments):
    command = [sys.executable, "-c", BARE_PYTEST, "--quiet", "-p", "no:cacheprovider", *arguments]
    env = os.environ | {"CI": "true", "PATH": "", "ROTA_TESTS_REQUIRE": required}
    return subprocess.run(command, cwd=Path(__file__).parents[1], env=env, capture_output=True, text=True)


def test_what_is_missing_is_skipped_even_on_a_ci_service():
    result = run_bare("", *NEED_EXTRAS, NEEDS_A_BROWSER)
    assert result.returncode == 0, result.stdout


def test_what_is_required_is_not_skipped():
    result = run_bare("extras", "-m", "extras", "--continue-on-collection-errors", *NEED_EXTRAS)
    totals = result.stdout.splitlines()[-1]
    assert "error" in totals and "skipped" not in totals and "passed" not in totals, result.stdout
