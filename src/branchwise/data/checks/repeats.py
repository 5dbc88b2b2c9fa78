"""Findings about texts that occur again: with another label, nearly the same, or among the held-out rows."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from branchwise.data.checks.finding import Finding
from branchwise.data.checks.similar import similar_pairs
from branchwise.data.dataset import Dataset, Examples
from branchwise.data.splitting import wording
from branchwise.labels.taxonomy import format_path
from branchwise.support.errors import format_count, format_list, quote
from branchwise.support.spelling import fold_spelling

_SERIOUS_CONFLICTS, _SERIOUS_NEAR = 0.01, 0.1  # shares of the rows


def repeat_findings(dataset: Dataset) -> Iterator[Finding]:
    wordings = [wording(text) for text in dataset.train.texts]
    yield from _conflicts(dataset.train)
    yield from _near_duplicates(dataset.train, wordings)
    if dataset.valid:
        yield from _overlap(dataset.train, wordings, dataset.valid)


def _conflicts(file: Examples) -> Iterator[Finding]:
    rows_of = defaultdict(list)
    for row, text in enumerate(file.texts):
        rows_of[fold_spelling(text)].append(row)
    sets = [rows for rows in rows_of.values() if len(rows) > 1 and len({file.labels[row] for row in rows}) > 1]
    if sets:
        labels = dict.fromkeys(quote(" | ".join(map(format_path, file.labels[row])), 200) for row in sets[0])
        lines = [file.entries[row].line for rows in sets for row in rows]
        message = (
            f"Equal texts have different labels: {format_count(len(sets), 'text')} in {len(lines):,} rows. "
            f"{quote(file.texts[sets[0][0]])} has {format_list(list(labels), 3)}."
        )
        remedy = "Keep one label for each or, if they all hold, put them in one cell: A > B | C > D."
        serious = len(lines) > _SERIOUS_CONFLICTS * len(file.texts)
        yield Finding("conflicting_labels", serious, message, remedy, file.origin, lines)


def _near_duplicates(file: Examples, wordings: list[str]) -> Iterator[Finding]:
    """Those that the split could part: it keeps equal wordings, and groups, together."""
    first_row = np.array(sorted({text: row for row, text in reversed(list(enumerate(wordings)))}.values()), dtype=int)
    groups = [fold_spelling(entry.group) for entry in file.entries]
    found = first_row[similar_pairs([wordings[row] for row in first_row])].tolist()
    if pairs := [(one, other) for one, other in found if not groups[one] or groups[one] != groups[other]]:
        lines = list(dict.fromkeys(file.entries[row].line for pair in pairs for row in pair))
        message = (
            f"Near-duplicates make held-out scores look better than new texts will: {len(lines):,} rows, "
            f"such as {' and '.join(quote(file.texts[row]) for row in pairs[0])}."
        )
        remedy = "Give related rows one value in a column and name it with --group, or keep one of each."
        serious = len(lines) > max(100, _SERIOUS_NEAR * len(file.texts))
        yield Finding("near_duplicates", serious, message, remedy, file.origin, lines)


def _overlap(train: Examples, wordings: list[str], valid: Examples) -> Iterator[Finding]:
    texts, groups = set(wordings), {fold_spelling(entry.group) for entry in train.entries} - {""}
    rows = zip(valid.entries, valid.texts, strict=True)
    if lines := [entry.line for entry, text in rows if wording(text) in texts or fold_spelling(entry.group) in groups]:
        message = f"{train.origin.name} also has the text or group of {format_count(len(lines), 'held-out row')}."
        remedy = "Training does not score on them. Remove them from one of the files."
        yield Finding("valid_overlap", True, message, remedy, valid.origin, lines)
