"""Relabelling rows for a new edition of their taxonomy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from branchwise.curation.correspondence import Correspondence
from branchwise.curation.sheet import Column, Sheet
from branchwise.data.entries import Levels, WrittenLabel, label_in
from branchwise.data.label_reader import LabelReader
from branchwise.data.label_writer import LabelWriter
from branchwise.encoders.embedding import embed_texts
from branchwise.features.tfidf import Tfidf
from branchwise.io.tables.table import Source
from branchwise.io.writers.destination import Destination
from branchwise.labels.spellings import fold_path
from branchwise.labels.taxonomy import NodePath, Taxonomy, deepest, format_path
from branchwise.models.scorer import node_texts
from branchwise.support.errors import InputError, format_list, quote
from branchwise.support.progress import log

MIGRATION = "migration"
SAME, MOVED, GUESSED, UNMAPPED = KINDS = ("same", "moved", "guessed", "unmapped")

Concept = tuple[NodePath, ...]  # one node, by its paths
Choices = list[list[Concept]]  # for each path of a label, its successors


class Migration:
    def __init__(self, sheet: Sheet, mapping: Source, columns: tuple[str, str], new: Taxonomy, old: Taxonomy | None):
        options = replace(sheet.options, taxonomy_given=True)
        self.sheet, self.writer, self.old = sheet, LabelWriter(options, new), LabelReader(options, old)
        self.table = Correspondence(mapping, columns, self.old, self.writer.reader)
        self.unmapped, self.any_label_mapped = Counter[NodePath](), False

    def write(self, destination: Destination) -> Counter[str]:
        """Counts each kind, and as "" the rows without a label. `same` and `unmapped` rows keep their cells."""
        sheet = self.sheet
        choices = [self._choices(entry.label, sheet.origin.at(entry.line)) for entry in sheet.entries]
        if self.unmapped and not self.any_label_mapped and not any(all(own) for own in choices if own):
            raise InputError(
                f"No label of {sheet.origin.name}, such as {quote(format_path(next(iter(self.unmapped))), 200)}, is in "
                "the mapping.\nName the column of ids with --label, or give --old-taxonomy for labels that are paths."
            )
        splits = [(row, one) for row, own in enumerate(choices) if all(own) for one in own if len(one) > 1]
        guesses = iter(_guess_successors([(sheet.texts[row], one) for row, one in splits], self.writer.taxonomy))
        kinds, labels = [], {}
        for row, (entry, own) in enumerate(zip(sheet.entries, choices, strict=True)):
            if not own or not all(own):
                kinds.append(UNMAPPED if own else "")
                continue
            label = deepest(path for one in own for path in (next(guesses) if len(one) > 1 else one[0]))
            cells = self.writer.cells(label, self._is_by_id(entry.label))
            unchanged = self._spelling(entry.label) == self._spelling(label_in(cells, sheet.options))
            kinds.append(GUESSED if any(len(one) > 1 for one in own) else SAME if unchanged else MOVED)
            if not unchanged:
                labels[row] = cells
        sheet.write(destination, labels, [Column(MIGRATION, str, kinds, ("", *KINDS))])
        if self.unmapped:
            shown = [quote(format_path(path), 200) for path, _ in self.unmapped.most_common()]
            log.warning("These labels have no successor, so their rows keep them: %s.", format_list(shown))
        return Counter(kinds)

    def _choices(self, cell: WrittenLabel, place: str) -> Choices:
        choices = []
        for reading in self.old.read_each_path(cell, place):
            path = reading.paths[0]
            if len(path) > 1 and not (self.old.finder or self.table.has_paths):
                raise InputError(
                    f"{place}: the label {quote(format_path(path), 200)} is a path, but the mapping has ids.\n"
                    "Name the column of ids with --label, or give the old edition with --old-taxonomy."
                )
            found = self.table.successors(path)
            self.any_label_mapped |= found is not None
            if found is None:  # many tables list only what has changed
                found = self._unchanged(path, place)
            if not found:
                self.unmapped[path] += 1
            choices.append(found)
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
    numbers = {concept: n for n, concept in enumerate(dict.fromkeys(one for _, among in rows for one in among))}
    nodes = (taxonomy[taxonomy.index[concept[0]]] for concept in numbers)
    texts = [". ".join(node_texts(node.path[-1], node.description)) or node.path[-1] for node in nodes]
    texts += [text for text, _ in rows]
    spelled, meant = Tfidf.fit(texts, characters=True).vectors(texts), embed_texts(texts)
    guesses = []
    for row, (_, among) in enumerate(rows, len(numbers)):
        own = [numbers[concept] for concept in among]
        nearness = (spelled[own] @ spelled[[row]].T).toarray()[:, 0] / 2  # words and characters each give up to 1
        guesses.append(among[int(np.argmax(nearness + (0 if meant is None else meant[own] @ meant[row])))])
    return guesses
