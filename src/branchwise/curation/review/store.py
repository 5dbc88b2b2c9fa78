"""A review's SQLite file: the decisions, in the order that they were made, and the model's answers."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from branchwise.support.errors import InputError

FORMAT_VERSION = 1

_APPLICATION = int.from_bytes(b"Brwi")
_TABLES = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE decisions (
    number INTEGER PRIMARY KEY, row INTEGER NOT NULL, nodes TEXT, made TEXT DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE answers (row INTEGER PRIMARY KEY, answer TEXT NOT NULL);
COMMIT;
"""


class Decision(NamedTuple):
    """`nodes` has each chosen node's path and id, and is None for a skip."""

    number: int
    row: int
    nodes: list[dict[str, Any]] | None


class ReviewStore:
    """Every change is on the disk when its method returns. `digest` stands for the rows' texts, in order."""

    def __init__(self, path: Path, digest: str, data: str) -> None:
        self.path = path
        with self._explain_errors():
            self._database = sqlite3.connect(path, timeout=30)
        with self._change() as database:
            if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                database.executescript(_TABLES)
            if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
                raise InputError(f"{path} is another program's database. Choose another --store.")
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise InputError(f"A later version of Branchwise wrote {path}. Upgrade, to open it.")
            database.executemany("INSERT OR IGNORE INTO facts VALUES (?, ?)", [("digest", digest), ("data", data)])
        if self._fact("digest") != digest:
            raise InputError(
                f"{path} is the review of other rows: those of {self._fact('data')}, as it was then. "
                "Give that file, with the same --text, or choose another --store."
            )

    def decisions(self) -> list[Decision]:
        with self._change() as database:
            rows = database.execute("SELECT number, row, nodes FROM decisions ORDER BY number").fetchall()
        return [Decision(number, row, nodes and json.loads(nodes)) for number, row, nodes in rows]

    def add(self, row: int, nodes: list[dict[str, Any]] | None) -> Decision:
        with self._change() as database:
            added = database.execute(
                "INSERT INTO decisions (row, nodes) VALUES (?, ?)", (row, nodes and json.dumps(nodes))
            )
        return Decision(added.lastrowid or 0, row, nodes)

    def remove(self, decision: Decision) -> None:
        with self._change() as database:
            database.execute("DELETE FROM decisions WHERE number = ?", (decision.number,))

    @property
    def last_max_error(self) -> float | None:
        return json.loads(self._fact("question") or "[null, null]")[1]

    def answers(self, model: str, max_error: float | None, predict: Callable[[], Iterable[str]]) -> list[str]:
        """One for each row. They are kept for the next start with the same model and rate."""
        if self._fact("question") == (question := json.dumps([model, max_error])):
            with self._change() as database:
                return [answer for (answer,) in database.execute("SELECT answer FROM answers ORDER BY row")]
        answers = list(predict())
        with self._change() as database:
            database.executemany("REPLACE INTO answers VALUES (?, ?)", enumerate(answers))
            database.execute("REPLACE INTO facts VALUES ('question', ?)", (question,))
        return answers

    def _fact(self, name: str) -> str | None:
        with self._change() as database:
            return database.execute("SELECT max(value) FROM facts WHERE name = ?", (name,)).fetchone()[0]

    @contextmanager
    def _change(self) -> Iterator[sqlite3.Connection]:
        with self._explain_errors(), self._database:
            yield self._database

    @contextmanager
    def _explain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(f"Cannot use the store {self.path}: {error}. Check that file, and its disk.") from error
