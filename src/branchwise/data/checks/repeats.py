"""Findings about texts that occur again: with another label, nearly the same, or among the held-out rows."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from branchwise.data.checks.finding import Finding
from branchwise.data.checks.similar import similar_pairs
from branchwise.data.corpus import Corpus
from branchwise.data.dataset import Dataset
from branchwise.data.hashing import wording
from branchwise.labels.taxonomy import format_label
from branchwise.support.errors import format_count, format_list, quote
from branchwise.support.option_names import spell
from branchwise.support.spelling import fold_spelling

_SERIOUS_CONFLICTS, _SERIOUS_NEAR = 0.01, 0.1  # shares of the rows


def repeat_findings(dataset: Dataset) -> Iterator[Finding]:
    wordings = [wording(text) for text in dataset.train.texts]
    yield from _conflicts(dataset.train)
    yield from _near_duplicates(dataset.train, wordings)
    if dataset.valid is not None:
        yield from _overlap(dataset.train, wordings, dataset.valid)


def _conflicts(corpus: Corpus) -> Iterator[Finding]:
    rows_of = defaultdict(list)
    for row, text in enumerate(corpus.texts):
        rows_of[fold_spelling(text)].append(row)
    sets = [same for same in rows_of.values() if len(same) > 1 and len({corpus.labels[row] for row in same}) > 1]
    if sets:
        labels = dict.fromkeys(quote(format_label(corpus.labels[row]), 200) for row in sets[0])
        rows = [row for same in sets for row in same]
        message = (
            f"Equal texts have different labels: {format_count(len(sets), 'text')} in {len(rows):,} rows. "
            f"{quote(corpus.texts[sets[0][0]])} has {format_list(list(labels), 3)}."
        )
        remedy = "Keep one label for each or, if they all hold, put them in one cell: A > B | C > D."
        serious = len(rows) > _SERIOUS_CONFLICTS * len(corpus.texts)
        yield Finding("conflicting_labels", serious, message, remedy, corpus.places(rows))


def _near_duplicates(corpus: Corpus, wordings: list[str]) -> Iterator[Finding]:
    """Those that the split could part: it keeps equal wordings, and groups, together."""
    first_row = np.array(sorted({text: row for row, text in reversed(list(enumerate(wordings)))}.values()), dtype=int)
    groups = list(map(fold_spelling, corpus.groups))
    similar = first_row[similar_pairs([wordings[row] for row in first_row])].tolist()
    if pairs := [(first, second) for first, second in similar if not groups[first] or groups[first] != groups[second]]:
        rows = list(dict.fromkeys(row for pair in pairs for row in pair))
        message = (
            f"Near-duplicates make held-out scores look better than new texts will: {len(rows):,} rows, "
            f"such as {' and '.join(quote(corpus.texts[row]) for row in pairs[0])}."
        )
        remedy = (
            f"Give related rows one value in a column and name it with {spell('group_column')}, or keep one of each."
        )
        serious = len(rows) > max(100, _SERIOUS_NEAR * len(corpus.texts))
        yield Finding("near_duplicates", serious, message, remedy, corpus.places(rows))


def _overlap(train: Corpus, wordings: list[str], valid: Corpus) -> Iterator[Finding]:
    texts, groups = set(wordings), set(map(fold_spelling, train.groups)) - {""}
    pairs = enumerate(zip(valid.texts, valid.groups, strict=True))
    if rows := [row for row, (text, group) in pairs if wording(text) in texts or fold_spelling(group) in groups]:
        message = f"{train.origins[0].name} also has the text or group of {format_count(len(rows), 'held-out row')}."
        remedy = "Training does not score on them. Remove them from one of the files."
        yield Finding("valid_overlap", True, message, remedy, valid.places(rows))
