"""Puts the repository's `rota/` package and licence into the wheel and the sdist of rota-bench-env."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class IncludeRuntime(BuildHookInterface):
    """Takes the files from the repository, or from beside this file when it is in an unpacked sdist."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        here = Path(self.root)
        source = here if (here / "rota").is_dir() else here.parent
        build_data["force_include"][str(source / "rota")] = "rota"
        if self.target_name == "wheel":
            build_data["extra_metadata"][str(source / "LICENSE")] = "LICENSE"
        else:
            build_data["force_include"][str(source / "LICENSE")] = "LICENSE"
