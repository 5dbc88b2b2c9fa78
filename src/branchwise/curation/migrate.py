"""`branchwise.migrate`: relabelling rows for a new edition of their taxonomy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.curation.correspondence import Correspondence
from branchwise.curation.sheet import Column, Records, Sheet
from branchwise.data.label_reader import LabelReader
from branchwise.data.label_writer import LabelWriter
from branchwise.data.reader import DataReader, FilePath
from branchwise.data.written_labels import Levels, WrittenLabel, label_in
from branchwise.features.tfidf import Tfidf
from branchwise.io.writers.destination import Destination
from branchwise.labels.spellings import fold_path
from branchwise.labels.taxonomy import NodePath, Taxonomy, deepest, format_path, node_texts
from branchwise.support.errors import InputError, format_count, format_list, quote
from branchwise.support.option_names import spell
from branchwise.support.progress import log

MIGRATION = "migration"
SAME, MOVED, GUESSED, UNMAPPED = KINDS = ("same", "moved", "guessed", "unmapped")

Concept = tuple[NodePath, ...]  # one node, by its paths
Choices = list[list[Concept]]  # for each path of a label, its successors


def migrate(
    texts: Any,
    labels: Any = None,
    *,
    mapping: Any,
    old: str = "old",
    new: str = "new",
    old_taxonomy: FilePath | Taxonomy | None = None,
    output: FilePath | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Records:
    """The rows with labels from the new edition, which `taxonomy` gives, and with the kind of each `migration`.

    `mapping` is a file or a table with the columns `old` and `new`. With `output`, the rows are written there too.
    """
    reader = DataReader(**reading)
    inputs, options = (texts, mapping, old_taxonomy, reader.taxonomy), reader.options()
    destination = Destination.checked(Path(output), None, overwrite, *inputs) if output else None
    if (taxonomy := reader.read_taxonomy(options)) is None:
        raise InputError(f"migrate needs the new edition. Give it with {spell('taxonomy')}.")
    given = replace(options, taxonomy_given=True)
    old_labels = LabelReader(given, replace(reader, taxonomy=old_taxonomy).read_taxonomy(options))
    sheet, writer = Sheet(reader.open(texts, labels, options), options), LabelWriter(given, taxonomy)
    table = Correspondence(mapping, reader.encoding, (old, new), old_labels, writer.reader)
    records = _Migration(sheet, table, old_labels, writer).write(destination)
    if output:
        log.info("Wrote %s to %s.", format_count(len(sheet), "row"), output)
    return records


class _Migration:
    def __init__(self, sheet: Sheet, table: Correspondence, old: LabelReader, writer: LabelWriter) -> None:
        self.sheet, self.table, self.old, self.writer = sheet, table, old, writer
        self.unmapped, self.any_label_mapped = Counter[NodePath](), False

    def write(self, destination: Destination | None) -> Records:
        """`same` and `unmapped` rows keep their cells."""
        sheet, corpus = self.sheet, self.sheet.corpus
        choices = [self._choices(written, corpus.place(row)) for row, written in enumerate(corpus.written_labels)]
        if (
            self.unmapped
            and not self.any_label_mapped
            and not any(all(row_choices) for row_choices in choices if row_choices)
        ):
            raise InputError(
                f"No label of {sheet.origin.name}, such as {quote(format_path(next(iter(self.unmapped))), 200)}, is in "
                f"the mapping.\nName the column of ids with {spell('label_columns')}, or give {spell('old_taxonomy')} "
                "for labels that are paths."
            )
        splits = [
            (row, successors)
            for row, row_choices in enumerate(choices)
            if all(row_choices)
            for successors in row_choices
            if len(successors) > 1
        ]
        guesses = iter(
            _guess_successors([(corpus.texts[row], successors) for row, successors in splits], self.writer.taxonomy)
        )
        kinds, labels = [], {}
        for row, (written, row_choices) in enumerate(zip(corpus.written_labels, choices, strict=True)):
            if not row_choices or not all(row_choices):
                kinds.append(UNMAPPED if row_choices else "")
                continue
            label = deepest(
                path for successors in row_choices for path in (next(guesses) if len(successors) > 1 else successors[0])
            )
            cells = self.writer.cells(label, self._is_by_id(written))
            unchanged = self._spelling(written) == self._spelling(label_in(cells))
            kinds.append(
                GUESSED if any(len(successors) > 1 for successors in row_choices) else SAME if unchanged else MOVED
            )
            if not unchanged:
                labels[row] = cells
        records = sheet.rewrite(destination, labels, [Column(MIGRATION, str, kinds, ("", *KINDS))])
        if self.unmapped:
            shown = [quote(format_path(path), 200) for path, _ in self.unmapped.most_common()]
            log.warning("These labels have no successor, so their rows keep them: %s.", format_list(shown))
        return records

    def _choices(self, cell: WrittenLabel, place: str) -> Choices:
        choices = []
        for reading in self.old.read_each_path(cell, place):
            path = reading.paths[0]
            if len(path) > 1 and not (self.old.finder or self.table.has_paths):
                raise InputError(
                    f"{place}: the label {quote(format_path(path), 200)} is a path, but the mapping has ids.\n"
                    f"Name the column of ids with {spell('label_columns')}, or give the old edition with "
                    f"{spell('old_taxonomy')}."
                )
            successors = self.table.successors(path)
            self.any_label_mapped |= successors is not None
            if successors is None:  # many tables list only what has changed
                successors = self._unchanged(path, place)
            if not successors:
                self.unmapped[path] += 1
            choices.append(successors)
        return choices

    def _unchanged(self, path: NodePath, place: str) -> list[Concept]:
        old, new = self.old.finder, self.writer.reader
        code = old.taxonomy[old.taxonomy.index[path]].id if old and path in old.taxonomy.index else None
        readings = (new.read(Levels(written), place) for written in ([(code,)] if code else []) + [path])
        return [reading.paths for reading in readings if not reading.unknown][:1]

    def _is_by_id(self, cell: WrittenLabel) -> bool:
        *above, last = self.old.split_paths(cell)[0]
        if self.old.finder:
            return bool(self.old.finder.by_id(last))
        return self.writer.is_by_id(cell) or (not above and any(map(str.isdigit, last)))

    def _spelling(self, cell: WrittenLabel) -> set[NodePath]:
        return set(map(fold_path, self.old.split_paths(cell)))


def _guess_successors(rows: Sequence[tuple[str, list[Concept]]], taxonomy: Taxonomy) -> list[Concept]:
    """For each text, the successor whose name and description are nearest, in meaning and in spelling."""
    if not rows:
        return []
    from branchwise.encoders.embedding import embed_texts  # imports torch

    numbers = {concept: n for n, concept in enumerate(dict.fromkeys(concept for _, among in rows for concept in among))}
    nodes = (taxonomy[taxonomy.index[concept[0]]] for concept in numbers)
    texts = [". ".join(node_texts(node.path[-1], node.description)) or node.path[-1] for node in nodes]
    texts += [text for text, _ in rows]
    spelled, meant = Tfidf.fit(texts, characters=True).vectors(texts), embed_texts(texts)
    guesses = []
    for row, (_, among) in enumerate(rows, len(numbers)):
        candidates = [numbers[concept] for concept in among]
        nearness = (spelled[candidates] @ spelled[[row]].T).toarray()[
            :, 0
        ] / 2  # words and characters each give up to 1
        guesses.append(among[int(np.argmax(nearness + (0 if meant is None else meant[candidates] @ meant[row])))])
    return guesses
