"""Where rows go, and in what format."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TextIO

from branchwise.io.writers.text import write_delimited, write_json_lines
from branchwise.support.atomic import check_new_file, write_atomically
from branchwise.support.errors import InputError, quote

_TEXT_FORMATS = ("csv", "tsv", "jsonl")
FORMATS = (*_TEXT_FORMATS, "parquet", "xlsx")


@dataclass(frozen=True)
class Destination:
    """Without a path, standard output. A file appears whole or not at all."""

    path: Path | None
    format: str

    @classmethod
    def checked(cls, path: Path | None, form: str | None, overwrite: bool, *inputs: object) -> Self:
        """Never one of the files among `inputs`."""
        if form is not None and form not in _TEXT_FORMATS:
            raise InputError(f"There is no --format {quote(form)}. Choose one of: {', '.join(_TEXT_FORMATS)}.")
        if path is None or str(path) == "-":
            return cls(None, form or "csv")
        extension = path.suffix.lower().removeprefix(".")
        if extension not in FORMATS and form is None:
            raise InputError(f"Cannot tell the format of {path}. End its name in one of: .{', .'.join(FORMATS)}.")
        if extension in FORMATS and form not in {None, extension}:
            raise InputError(f"{path} and --format {form} disagree. Leave out --format, or rename the file.")
        check_new_file(path, overwrite, *inputs)
        return cls(path, form or extension)

    def write_dicts(self, records: Sequence[dict[str, Any]], types: Sequence[Any]) -> None:
        """In any format. The records all have the same keys."""
        if self.format == "jsonl":
            self.write_records(records)
        else:
            self.write_table(list(records[0]), types, (list(record.values()) for record in records))

    def write_records(self, records: Iterable[dict[str, Any]]) -> None:
        with self._text() as file:
            write_json_lines(file, records)

    def write_table(self, columns: Sequence[str], types: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
        """A column's type is `str`, `float` or, for one that came from Parquet, its Arrow type."""
        if self.path and self.format == "parquet":
            from branchwise.io.writers.parquet import write_parquet  # pyarrow is slow to import

            with write_atomically(self.path) as new:
                write_parquet(new, columns, types, rows)
        elif self.path and self.format == "xlsx":
            from branchwise.io.writers.workbook import write_workbook

            with write_atomically(self.path) as new:
                write_workbook(new, columns, types, rows)
        else:
            with self._text() as file:
                write_delimited(file, "\t" if self.format == "tsv" else ",", columns, rows)

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        if self.path is None:
            yield sys.stdout
            sys.stdout.flush()
        else:
            with write_atomically(self.path) as new, new.open("w", encoding="utf-8", newline="") as file:
                yield file
