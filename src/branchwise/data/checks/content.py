"""The shape of the data, and findings about its classes and texts."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median_low
from typing import Any

from branchwise.data.checks.finding import Finding
from branchwise.data.checks.repeats import repeat_findings
from branchwise.data.corpus import Corpus
from branchwise.data.dataset import Dataset
from branchwise.labels.taxonomy import NodePath, format_path
from branchwise.support.errors import format_count, format_list, quote

_FEW_ROWS = 5
_SERIOUS_SHARE = 0.25  # of the rows, in rare classes
_CELL_BORDER = re.compile(r"[,;\t]")


def summarize(dataset: Dataset) -> dict[str, Any]:
    """A level's rows are those whose label reaches it."""
    corpus, taxonomy = dataset.train, dataset.taxonomy
    reports = dataset.reports if dataset.valid is None else dataset.reports[:-1]
    depths = Counter(max(map(len, label)) for label in corpus.labels)
    lengths = [len(text) for text in corpus.texts] or [0]
    return {
        "rows": len(corpus) + sum(len(report.textless) + len(report.unknown_lines) for report in reports),
        "nodes": len(taxonomy),
        "depth": taxonomy.depth,
        "multi_path": any(len(label) > 1 for label in corpus.labels),
        "levels": [
            {"nodes": nodes, "rows": sum(rows for depth, rows in depths.items() if depth > level)}
            for level, nodes in enumerate(taxonomy.level_sizes)
        ],
        "characters": {"median": median_low(lengths), "longest": max(lengths)},
    }


def content_findings(dataset: Dataset) -> Iterator[Finding]:
    yield from _thin_classes(dataset)
    for corpus in dataset.corpora:
        yield from _swallowed_rows(corpus)
    yield from repeat_findings(dataset)


def _thin_classes(dataset: Dataset) -> Iterator[Finding]:
    corpus, taxonomy = dataset.train, dataset.taxonomy
    counts = Counter(path for label in corpus.labels for path in label)
    leaves = [node.path for node, is_leaf in zip(taxonomy, taxonomy.is_leaf, strict=True) if is_leaf]
    if rare := dict.fromkeys(sorted((path for path in leaves if 0 < counts[path] < _FEW_ROWS), key=counts.__getitem__)):
        rows = [row for row, label in enumerate(corpus.labels) if any(path in rare for path in label)]
        message = f"Classes with fewer than {_FEW_ROWS} rows, which a model will seldom get right: {_format(rare)}."
        remedy = "Label more rows for them, or merge them into their parents."
        serious = len(rows) > _SERIOUS_SHARE * len(corpus) and 2 * len(counts) > len(leaves)  # at a cold start, all are
        yield Finding("rare_classes", serious, message, remedy, corpus.places(rows))
    if dataset.reports and (empty := [path for path in leaves if not counts[path]]):
        message = f"Classes with no rows, which are learned from their names alone: {_format(empty)}."
        remedy = "Label some rows for those that you need."
        yield Finding("empty_classes", False, message, remedy, {dataset.reports[0].origin: []})


def _format(paths: Iterable[NodePath]) -> str:
    return format_list([quote(format_path(path), 200) for path in paths], 3)


def _swallowed_rows(corpus: Corpus) -> Iterator[Finding]:
    """Two stray quotes make one valid CSV cell of everything between them."""
    written = {label for label in corpus.written_labels if label}
    labels = {str(label if isinstance(label, str) else label[0]).strip() for label in written}

    def is_row(line: str) -> bool:
        cells = _CELL_BORDER.split(line)
        return len(cells) > 1 and any(cell.strip() in labels for cell in cells)

    long = (row for row, text in enumerate(corpus.texts) if "\n" in text and corpus.origins[row].unit == "line")
    if rows := [row for row in long if all(map(is_row, corpus.texts[row].split("\n")[:-1]))]:
        message = f"Other rows seem to be inside the text of {format_count(len(rows), 'row')}."
        remedy = "Remove the stray double quote that starts the text."
        yield Finding("swallowed_rows", True, message, remedy, corpus.places(rows))
