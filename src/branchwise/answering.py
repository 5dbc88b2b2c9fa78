"""Streams of texts through a model, a window at a time, to answers or to figures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from branchwise.data.entries import Entries, joined
from branchwise.data.labels import LabelReader
from branchwise.decisions.answers import Answer, deepest_predictions
from branchwise.errors import InputError, counted, listed, quoted
from branchwise.evaluation.metrics import TOP_K, Scoreboard
from branchwise.label_space import Label
from branchwise.progress import log
from branchwise.storage import ModelParts
from branchwise.taxonomy import Taxonomy, deepest

T = TypeVar("T")

_WINDOW_ROWS, _WINDOW_SCORES, _WINDOW_CHARACTERS = 2048, 1 << 20, 1 << 22


def windows(parts: ModelParts, items: Iterable[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
    """As many items at a time as keep memory bounded."""
    most = min(_WINDOW_ROWS, max(16, _WINDOW_SCORES // len(parts.decider.space.tree)))
    window, characters = [], 0
    for item in items:
        window.append(item)
        characters += len(text_of(item))
        if len(window) == most or characters > _WINDOW_CHARACTERS:
            yield window
            window, characters = [], 0
    if window:
        yield window


def answered(
    parts: ModelParts,
    items: Iterable[T],
    text_of: Callable[[T], str],
    top_k: int | None,
    threshold: float | None = None,
) -> Iterator[tuple[T, Answer]]:
    """Each item with its answer, in order and in constant memory."""
    if top_k is not None and (not isinstance(top_k, int | np.integer) or top_k < 1):
        raise InputError(f"top_k cannot be {quoted(top_k)}. Give a whole number from 1 up.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"The threshold cannot be {threshold}. Give a probability from 0 to 1.")
    for window in windows(parts, items, text_of):
        texts = [text_of(item) for item in window]
        found = iter(_answers(parts, [text for text in texts if text.strip()], top_k, threshold))
        for item, text in zip(window, texts, strict=True):
            if text.strip():
                yield item, next(found)
            else:
                yield item, Answer(text, "empty", (), () if top_k else None, parts.decider.space.multi_path)


def evaluated(
    parts: ModelParts,
    entries: Entries,
    threshold: float | None,
    taxonomy: Taxonomy | None = None,
    skip_unknown: bool = False,
) -> dict[str, Any]:
    """A label that the model does not know counts as wrong. Rows that are left out are named.

    Labels are looked up in `taxonomy`, which by default is the model's.
    """
    options = replace(parts.options, taxonomy_given=True) if taxonomy else parts.options
    reader, origin = LabelReader(options, taxonomy or parts.decider.space.taxonomy), entries.origin
    left_out, first_lines = Counter[str](), defaultdict(list)

    def labelled() -> Iterator[tuple[str, Label]]:
        for entry in entries.rows:
            reading = reader.read(entry.label, origin.at(entry.line))
            if reading.paths and not (skip_unknown and reading.unknown):
                yield joined(entry.parts), deepest(reading.paths)
                continue
            reason = "with a label outside the taxonomy" if reading.paths else "without a label"
            left_out[reason] += 1
            if left_out[reason] <= 10:
                first_lines[reason].append(entry.line)

    figures = scored(parts, labelled(), threshold)
    for reason, count in left_out.items():
        log.warning("Left out %s %s: %s.", counted(count, "row"), reason, origin.lines(first_lines[reason], count))
    if figures is None:
        raise InputError(f"{origin.name} has no labelled rows to score. Check the label column.")
    if unknown := figures["unknown_labels"]:
        shown = listed([f"{quoted(label, 200)} ({counted(rows, 'row')})" for label, rows in unknown.items()])
        log.warning("These labels are not in the model's taxonomy, and count as wrong: %s.", shown)
    return figures


def scored(
    parts: ModelParts, rows: Iterable[tuple[str, Label]], threshold: float | None = None
) -> dict[str, Any] | None:
    """The figures for these texts and labels, or None if there are none."""
    board = Scoreboard(parts.decider.space, parts.options.partial)
    for (_, label), answer in answered(parts, rows, lambda row: row[0], max(TOP_K), threshold):
        board.add(label, answer)
    return board.figures() if board.rows else None


def member_scores(parts: ModelParts, texts: Sequence[str]) -> list[np.ndarray]:
    return [scorer.scores(texts) for scorer in parts.members.values()]


def _answers(parts: ModelParts, texts: Sequence[str], top_k: int | None, threshold: float | None) -> list[Answer]:
    if not texts:
        return []
    if threshold is None:
        return parts.decider.answers(texts, member_scores(parts, texts), top_k)
    taxonomy, probabilities = parts.decider.space.taxonomy, parts.decider.probabilities(member_scores(parts, texts))
    chosen = (deepest_predictions(taxonomy, row > threshold, row) for row in probabilities)
    return [Answer(text, "complete" if found else "unsure", found) for text, found in zip(texts, chosen, strict=True)]
