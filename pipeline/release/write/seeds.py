"""`--seed random`: a secret seed, which stands in its release's manifest and nowhere else."""

import os
import secrets
from pathlib import Path

from pipeline.engine.cache import Cache, pack, unpack
from pipeline.engine.calls import fingerprint
from rota.errors import ReleaseError
from rota.release.manifest import is_secret, read_manifest

_BITS = 128
_HIDDEN = "secret (hash "


def random_seed(folder: Path, cache: Cache, replace: bool) -> int:
    """The seed of the release in `folder`, to repeat it; or that of an interrupted build; or a new one."""
    if not replace and (seed := _secret_seed_in(folder)):
        return seed
    unfinished = cache.read(*_place(folder))
    return int(unpack(unfinished)) if unfinished else 1 << _BITS | secrets.randbits(_BITS)


def hold_seed(seed: int, folder: Path, cache: Cache) -> None:
    """Keep a new seed in the cache while its release is being built, which may take several runs."""
    if seed != _secret_seed_in(folder):
        cache.write(*_place(folder), pack(seed))


def forget_seed(folder: Path, cache: Cache) -> None:
    """Take the seed out of the cache, so that no later build can use it again."""
    cache.remove(*_place(folder))


def shown_seed(seed: int | str | None) -> int | str | None:
    """A seed as a message or the cache may have it. Two secret ones can still be told apart."""
    return f"{_HIDDEN}{fingerprint(str(seed))[:8]})" if is_secret(seed) else seed


def is_hidden(seed: object) -> bool:
    """Whether this is what `shown_seed` gives for a secret seed."""
    return str(seed).startswith(_HIDDEN)


def _place(folder: Path) -> tuple[str, str]:
    return "latest", f"unfinished-seed-{fingerprint(os.path.realpath(folder))}"


def _secret_seed_in(folder: Path) -> int | None:
    try:
        seed = read_manifest(folder).seed
    except (ReleaseError, OSError):
        return None
    return seed if is_secret(seed) else None
