"""The shape of the data, and findings about its classes and texts."""

import re
from collections import Counter
from collections.abc import Iterator
from statistics import median_low
from typing import Any

from branchwise.data.checks.finding import Finding
from branchwise.data.checks.repeats import repeat_findings
from branchwise.data.dataset import Dataset, Examples
from branchwise.labels.taxonomy import NodePath, format_path
from branchwise.support.errors import format_count, format_list, quote

_FEW_ROWS = 5
_SERIOUS_SHARE = 0.25  # of the rows, in rare classes
_CELL_BORDER = re.compile(r"[,;\t]")


def overview(dataset: Dataset) -> dict[str, Any]:
    """A level's rows are those whose label reaches it."""
    file, taxonomy = dataset.train, dataset.taxonomy
    depths = Counter(max(map(len, label)) for label in file.labels)
    lengths = [len(text) for text in file.texts] or [0]
    return {
        "rows": len(file.texts) + len(file.textless) + len(file.unknown_lines),
        "nodes": len(taxonomy),
        "depth": taxonomy.depth,
        "multi_path": any(len(label) > 1 for label in file.labels),
        "levels": [
            {"nodes": nodes, "rows": sum(rows for depth, rows in depths.items() if depth > level)}
            for level, nodes in enumerate(taxonomy.level_sizes)
        ],
        "characters": {"median": median_low(lengths), "longest": max(lengths)},
    }


def content_findings(dataset: Dataset) -> Iterator[Finding]:
    yield from _thin_classes(dataset)
    for file in dataset.files:
        yield from _swallowed_rows(file)
    yield from repeat_findings(dataset)


def _thin_classes(dataset: Dataset) -> Iterator[Finding]:
    file, taxonomy = dataset.train, dataset.taxonomy
    rows = Counter(path for label in file.labels for path in label)
    leaves = [node.path for node, is_leaf in zip(taxonomy, taxonomy.is_leaf, strict=True) if is_leaf]
    if rare := dict.fromkeys(sorted((path for path in leaves if 0 < rows[path] < _FEW_ROWS), key=rows.__getitem__)):
        labelled = zip(file.entries, file.labels, strict=True)
        lines = [entry.line for entry, label in labelled if any(path in rare for path in label)]
        message = (
            f"Classes with fewer than {_FEW_ROWS} rows, which a model will seldom get right: {_named(list(rare))}."
        )
        remedy = "Label more rows for them, or merge them into their parents."
        yield Finding(
            "rare_classes", len(lines) > _SERIOUS_SHARE * len(file.texts), message, remedy, file.origin, lines
        )
    if empty := [path for path in leaves if not rows[path]]:
        message = f"Classes with no rows, which are learned from their names alone: {_named(empty)}."
        yield Finding("empty_classes", False, message, "Label some rows for those that you need.", file.origin)


def _named(paths: list[NodePath]) -> str:
    return format_list([quote(format_path(path), 200) for path in paths], 3)


def _swallowed_rows(file: Examples) -> Iterator[Finding]:
    """Two stray quotes make one valid CSV cell of everything between them."""
    written = {entry.label for entry in file.entries}
    labels = {str(label if isinstance(label, str) else label[0]).strip() for label in written}

    def is_row(line: str) -> bool:
        cells = _CELL_BORDER.split(line)
        return len(cells) > 1 and any(cell.strip() in labels for cell in cells)

    texts = zip(file.entries, file.texts, strict=True)
    lines = [entry.line for entry, text in texts if "\n" in text and all(map(is_row, text.split("\n")[:-1]))]
    if lines and file.origin.unit == "line":
        message = f"Other rows seem to be inside the text of {format_count(len(lines), 'row')}."
        remedy = "Remove the stray double quote that starts the text."
        yield Finding("swallowed_rows", True, message, remedy, file.origin, lines)
