"""Dagster's SQLite event log, with its connections kept open for the length of a build.

Dagster connects anew for each of a build's hundreds of events, which is most of a small build's time.
The files are the same, so the UI reads them as ever.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self

from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy import Connection, Engine, create_engine, event, inspect

_BUSY_SECONDS = 30


class KeptOpenEventLog(SqliteEventLogStorage):
    """Has one pool of connections for each database file."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._engines: dict[str, Engine] = {}
        super().__init__(*arguments, **options)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[Connection]:
        return self._transaction(super().run_connection, str(run_id), run_id)

    def index_connection(self) -> AbstractContextManager[Connection]:
        return self._transaction(super().index_connection, "index")

    def has_table(self, table_name: str) -> bool:
        with self.index_connection() as connection:
            return inspect(connection).has_table(table_name)

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()

    @contextmanager
    def _transaction(self, connect_afresh: Any, shard: str, *arguments: object) -> Iterator[Connection]:
        if shard not in self._engines:
            with connect_afresh(*arguments) as first:  # this also makes the tables
                engine = create_engine(first.engine.url, connect_args={"timeout": _BUSY_SECONDS})
            # With a write-ahead log this stays sound after a power cut, and waits for the disk less often.
            event.listen(engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous=NORMAL"))
            self._engines[shard] = engine
        with self._engines[shard].begin() as connection:
            yield connection
