"""The pipeline's guarantees as blocking asset checks."""

from collections.abc import Callable

import dagster as dg

from pipeline import guarantees
from pipeline.audit import import_open3d
from pipeline.build import Build
from pipeline.verify import file_faults, table_faults
from rota.errors import RotaError
from rota.release import Release

_FAULTS_SHOWN = 20


def release_verifies(build: Build) -> list[str]:
    """The files have the manifest's hashes, the format's schemas, and the stated counts and digest."""
    return file_faults(build.options.folder) or table_faults(Release(build.options.folder))


def _verdict(build: Build, faults: list[str]) -> dg.AssetCheckResult:
    build.faults += faults
    return dg.AssetCheckResult(
        passed=not faults,
        severity=dg.AssetCheckSeverity.ERROR,
        metadata={"faults": len(faults)}
        | ({"first_faults": "\n".join(faults[:_FAULTS_SHOWN])} if faults else {}),
    )


def _blocking(asset: str, guarantee: Callable[[Build], list[str]]) -> dg.AssetChecksDefinition:
    @dg.asset_check(asset=asset, name=guarantee.__name__, description=guarantee.__doc__, blocking=True)
    def check(build: dg.ResourceParam[Build]) -> dg.AssetCheckResult:
        return _verdict(build, guarantee(build))

    return check


@dg.asset_check(
    asset="references", description=guarantees.rays_agree_with_the_renderer.__doc__, blocking=True
)
def raycast_audit(build: dg.ResourceParam[Build]) -> dg.AssetCheckResult:
    try:
        import_open3d()
    except RotaError as error:
        # A warning, because Dagster has no "skipped" result and a pass would claim too much.
        build.remarks.append(f"Ray-cast audit skipped. {error}")
        return dg.AssetCheckResult(
            passed=False,
            severity=dg.AssetCheckSeverity.WARN,
            description=f"Skipped. {error}",
            metadata={"status": "skipped"},
        )
    return _verdict(build, guarantees.rays_agree_with_the_renderer(build))


CHECKS = [
    _blocking("outlines", guarantees.outlines_are_valid),
    _blocking("solids", guarantees.solids_are_watertight),
    _blocking("solids", guarantees.solids_are_inside_the_sphere),
    _blocking("fidelity", guarantees.fronts_match_their_icons),
    _blocking("scrambles", guarantees.inverses_restore_the_identity),
    _blocking("scrambles", guarantees.no_task_starts_solved),
    _blocking("references", guarantees.references_replay_to_success),
    _blocking("references", guarantees.every_icon_is_accounted_for),
    raycast_audit,
    _blocking("splits", guarantees.split_is_sound),
    _blocking("release", release_verifies),
]
