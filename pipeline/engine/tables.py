"""What passes between stages: small tables of handles, whose values stay in the cache until they are read."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from pipeline.engine.cache import Cache, unpack
from pipeline.rejection import Rejection
from rota.errors import RotaError

Value = TypeVar("Value", covariant=True)


class Origin(NamedTuple):
    """The icon that an item comes from. Its `id` is also the id of the icon's solid."""

    id: str = ""
    source: str = ""
    name: str = ""
    author: str | None = None
    license: str | None = None
    sha256: str = ""
    other_names: tuple[str, ...] = ()  # such as a glyph's ligatures; never part of an id or a scramble

    @property
    def title(self) -> str:
        """Its source and name, for a message, with its other names in brackets."""
        return f"{self.source}/{self.name}" + (
            f" ({', '.join(self.other_names)})" if self.other_names else ""
        )


# The one row of a stage that sees all items at once.
WHOLE = Origin()


class Handle(NamedTuple):
    """Where a value lies in the cache, and the hash of its content."""

    origin: Origin
    stage: str
    key: str
    digest: str

    def packed(self, cache: Cache) -> bytes:
        """Read the value's entry, and refuse one that is gone or has changed."""
        packed = cache.read(self.stage, self.key)
        if packed is None or not packed.startswith(bytes.fromhex(self.digest)):
            raise RotaError(
                f"A result of `{self.stage}` in {cache.folder} was removed or changed. "
                f"Materialize `{self.stage}` again, or repeat `rota build`."
            )
        return packed


class Reject(NamedTuple):
    """Which stage refused an icon, and why."""

    origin: Origin
    stage: str
    why: Rejection


@dataclass(frozen=True)
class Table:
    """A stage's rows by icon or task id, the refusals so far by icon, and what it was all made with."""

    stage: str
    rows: dict[str, Handle] = field(repr=False)
    refusals: dict[str, Reject] = field(default_factory=dict, repr=False)
    made_with: dict[str, str] = field(default_factory=dict, repr=False)
    # What the user had asked for, so that advice can name what they have changed since.
    choices: Mapping[str, Any] | None = field(default=None, repr=False)
    # They stay with the table, so that a release made in a later run can still show them.
    warnings: tuple[str, ...] = field(default=(), repr=False)

    @cached_property
    def version(self) -> str:
        """A hash of the content, which is the same wherever and whenever it was computed."""
        version = hashlib.sha256(repr(list(self.refusals.values())).encode())
        for item, handle in self.rows.items():
            version.update(repr((item, handle.digest, *handle.origin)).encode())
        return version.hexdigest()

    @property
    def fineness(self) -> int:
        """0 if it has one row in all, 1 if it has a row for each icon, and 2 if one for each task."""
        for item, handle in self.rows.items():
            return (item != WHOLE.id) + (item != handle.origin.id)
        return 0

    def row_for(self, item: str, icon: str) -> Handle | None:
        """The item's own row, or its icon's, or the one row of all unless this stage refused the icon."""
        if icon in self.refusals and self.refusals[icon].stage == self.stage and WHOLE.id in self.rows:
            return None
        return self.rows.get(item) or self.rows.get(icon) or self.rows.get(WHOLE.id)

    @property
    def icon_ids(self) -> set[str]:
        """The icons that have at least one row."""
        return {handle.origin.id for handle in self.rows.values()}

    @property
    def rejects(self) -> list[Reject]:
        """The icons refused so far, by source and name. An icon that kept one task of several is none."""
        lost = [self.refusals[icon] for icon in self.refusals.keys() - self.icon_ids]
        return sorted(lost, key=lambda reject: (reject.origin.source, reject.origin.name))


class Items(Mapping[str, Value]):
    """All results of a stage, by icon or task id. Each is read from the cache when it is asked for."""

    def __init__(self, table: Table, cache: Cache) -> None:
        self.table, self._cache = table, cache

    def origin(self, item: str) -> Origin:
        """The icon that an item comes from."""
        return self.table.rows[item].origin

    def __getitem__(self, item: str) -> Value:
        return cast(Value, unpack(self.table.rows[item].packed(self._cache)))

    def __iter__(self) -> Iterator[str]:
        return iter(self.table.rows)

    def __len__(self) -> int:
        return len(self.table.rows)
