"""A study's finished replicates, in an SQLite file. Each is one transaction, so a kill leaves the file whole."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from tmbpy.errors import InputError, listed
from tmbpy.resources import FilePath
from tmbpy.simulation.replicate import Outcome

_TABLES = {
    "design": "(one INTEGER PRIMARY KEY, parts TEXT)",
    "outcomes": "(setting TEXT, replicate INTEGER, rows TEXT, error TEXT, PRIMARY KEY (setting, replicate))",
}


class Store:
    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._connection, self._name = connection, name
        tables = {table for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if not tables <= _TABLES.keys():
            raise InputError(f"{name} is a database of something else; name another store")
        for table, columns in _TABLES.items():
            connection.execute(f"CREATE TABLE IF NOT EXISTS {table} {columns}")

    def claim(self, design: Mapping[str, str], settings: Collection[str]) -> None:
        """Refuses a store with results of another design. Failures alone bind nothing: the task may be mended."""
        done = {setting for setting, _ in self.finished()}
        if not done:
            self._connection.execute("REPLACE INTO design VALUES (1, ?)", [json.dumps(design)])
            return
        stored = json.loads(self._connection.execute("SELECT parts FROM design").fetchone()[0])
        changes = [
            _change(name, stored.get(name), design.get(name))
            for name in {**stored, **design}
            if stored.get(name) != design.get(name)
        ]
        changes += [f"it has the setting {setting}" for setting in sorted(done - set(settings))]
        if changes:
            raise InputError(
                f"{self._name} holds results of a different study: {listed(changes, 3)}. "
                "They are untouched; store this study elsewhere, or delete that file"
            )

    def finished(self) -> dict[tuple[str, int], Outcome]:
        found = self._connection.execute("SELECT setting, replicate, rows FROM outcomes WHERE error IS NULL")
        return {(setting, number): Outcome(rows) for setting, number, rows in found}

    def add(self, key: tuple[str, int], outcome: Outcome) -> None:
        self._connection.execute("REPLACE INTO outcomes VALUES (?, ?, ?, ?)", [*key, *outcome])


def _change(name: str, old: str | None, new: str | None) -> str:
    if old is None or new is None or "#" in old + new:
        return f"{name} has changed"
    return f"{name} was {old} and is now {new}"


@contextmanager
def opened(path: FilePath | None) -> Iterator[Store]:
    """Without a path, the store is in memory."""
    file = None if path is None else Path(path).expanduser().absolute()
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(file or ":memory:", timeout=60, isolation_level=None)) as connection:
            yield Store(connection, str(path))
    except sqlite3.Error as error:
        raise InputError(f"cannot keep the results in {path}: {error}") from error
