"""A mapping from `map` under review: each row is an old node, and its label a new one."""

import json
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

from branchwise.bundle.bundle import Bundle
from branchwise.curation.mapping.propose import NEW, NEW_PATH, OLD, OLD_PATH
from branchwise.curation.review.rows import ReviewRows
from branchwise.curation.sheet import Column
from branchwise.data.provenance import PERSON
from branchwise.data.reader import DataReader
from branchwise.decisions.replies import PredictOptions
from branchwise.labels.taxonomy import Label, format_label
from branchwise.support.errors import InputError, quote
from branchwise.support.spelling import fold_spelling


def is_mapping(reader: DataReader, data: Path) -> bool:
    try:
        return bool(reader.open_table(data, {"": [OLD, NEW, OLD_PATH, NEW_PATH]}, "data"))
    except InputError:
        return False


class MappingRows(ReviewRows):
    """The choices are the mapping's own, and its rows keep their order."""

    def label(self, row: int) -> Label:
        return super().label(row) if self._deciders[row] == PERSON else ()

    def in_order(self) -> list[int]:
        return [
            row for row, text in enumerate(self.sheet.corpus.texts) if text.strip() and self._deciders[row] != PERSON
        ]

    def _predict(self, bundle: Bundle, options: PredictOptions) -> Iterator[str]:
        columns = [(NEW, "confidence")]
        while self.sheet.has(name := f"alternative_{len(columns) + 1}"):
            columns.append((name, f"confidence_{len(columns) + 1}"))
        ranks = [zip(*map(self.sheet.column, pair), strict=True) for pair in columns]
        for row, choices in enumerate(zip(*ranks, strict=True)):
            first, *others = (self._read_choice(row, *choice) for choice in choices)
            ranked = {"predicted": first, "other": list(chain(*others))}
            yield json.dumps(
                {"sure": first[0][1] if first else 0, "status": "complete" if first else "unsure", **ranked}
            )

    def _read_choice(self, row: int, cell: str, confidence: str) -> list[tuple[int, float | None]]:
        label = self.writer.reader.read(cell, place := self.sheet.corpus.place(row))
        if label.unknown:
            raise InputError(
                f"{place}: {quote(cell, 200)} is not in the taxonomy. Review a mapping with its new taxonomy."
            )
        try:
            chance: float | None = float(confidence.replace(",", "."))
        except ValueError:
            chance = None
        return [(self.space.taxonomy.index[path], chance) for path in label.paths[:1]]

    def _more_columns(self, deciders: list[str], decided: Mapping[int, Label]) -> list[Column]:
        """The path and the confidence follow a person's choice."""
        paths, confidences = self.sheet.column(NEW_PATH), self.sheet.column("confidence")
        new_paths = [format_label(decided[row]) if row in decided else path for row, path in enumerate(paths)]
        new_confidences = ["1" if row in decided else confidence for row, confidence in enumerate(confidences)]
        return [
            Column(NEW_PATH, str, new_paths, set(map(fold_spelling, paths))),
            Column("confidence", str, new_confidences, set(map(fold_spelling, confidences))),
        ]
