"""A model's answers against labelled rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import tee
from typing import Any, NamedTuple

from branchwise.bundle.folder import Bundle
from branchwise.data.entries import Entries, join_columns
from branchwise.data.label_reader import LabelReader
from branchwise.decisions.answers import Answer
from branchwise.evaluation.breakdown import Breakdown
from branchwise.evaluation.comparison import Comparison
from branchwise.evaluation.metrics import TOP_K, Scoreboard
from branchwise.labels.space import Label
from branchwise.labels.taxonomy import Taxonomy, deepest
from branchwise.prediction.predict import PredictOptions, predict_stream
from branchwise.support.errors import InputError, format_count, format_list, quote
from branchwise.support.progress import log


class Example(NamedTuple):
    text: str
    label: Label
    group: str
    line: int = 0


def labelled(
    parts: Bundle, entries: Entries, taxonomy: Taxonomy | None = None, skip_unknown: bool = False
) -> Iterator[Example]:
    """The rows that have a label. At the end, those left out are named.

    Labels are looked up in `taxonomy`, which by default is the model's.
    """
    options = replace(parts.options, taxonomy_given=True) if taxonomy else parts.options
    reader, origin = LabelReader(options, taxonomy or parts.decider.space.taxonomy), entries.origin
    left_out, first_lines, kept = Counter[str](), defaultdict(list), False
    for entry in entries.rows:
        reading = reader.read(entry.label, origin.at(entry.line))
        if reading.paths and not (skip_unknown and reading.unknown):
            kept = True
            yield Example(join_columns(entry.parts), deepest(reading.paths), entry.group, entry.line)
            continue
        reason = "with a label outside the taxonomy" if reading.paths else "without a label"
        left_out[reason] += 1
        if left_out[reason] <= 10:
            first_lines[reason].append(entry.line)
    for reason, count in left_out.items():
        log.warning("Left out %s %s: %s.", format_count(count, "row"), reason, origin.lines(first_lines[reason], count))
    if not kept:
        raise InputError(f"{origin.name} has no labelled rows. Check the label column.")


class Baseline(NamedTuple):
    """A model to compare with. If it reads other columns, `entries` has the same rows with those."""

    parts: Bundle
    entries: Entries | None = None

    def answers(self, examples: Iterator[Example], asking: PredictOptions) -> Iterator[Answer]:
        texts = (example.text for example in examples)
        if self.entries:
            own = iter(self.entries.rows)
            texts = (next(join_columns(one.parts) for one in own if one.line == example.line) for example in examples)
        return (reply.answer for _, reply in predict_stream(self.parts, texts, str, asking))


def evaluate_rows(
    parts: Bundle,
    examples: Iterator[Example],
    threshold: float | None = None,
    max_error: float | None = None,
    breakdown: Breakdown | None = None,
    baseline: Baseline | None = None,
) -> dict[str, Any]:
    """The figures of the answers as `predict` gives them. `breakdown` and `baseline` are about the full ones."""
    asking = PredictOptions.checked(parts, top_k=max(TOP_K), threshold=threshold, max_error=max_error)
    asking, space = replace(asking, claims=asking.claims or breakdown is not None), parts.decider.space
    board, comparison = Scoreboard(space, parts.options.partial, controlled=max_error is not None), None
    if baseline:
        comparison = Comparison(space, parts.options.partial, baseline.parts.decider.space.taxonomy)
        examples, again = tee(examples)
        earlier = baseline.answers(again, PredictOptions(threshold=threshold))
    for example, reply in predict_stream(parts, examples, lambda one: one.text, asking):
        board.add(example.label, reply.answer)
        if breakdown is not None:
            breakdown.add(example.label, reply.full, reply.claim)
        if comparison:
            comparison.add(example.label, example.group.strip(), reply.full, next(earlier))
    figures = board.figures() | ({"baseline": comparison.figures()} if comparison else {})
    warn_of_unknown_labels(figures)
    return figures if max_error is None else {**figures, "max_error": max_error}


def warn_of_unknown_labels(figures: dict[str, Any]) -> None:
    if unknown := figures["unknown_labels"]:
        shown = format_list([f"{quote(label, 200)} ({format_count(rows, 'row')})" for label, rows in unknown.items()])
        log.warning("These labels are not in the model's taxonomy, and count as wrong: %s.", shown)
