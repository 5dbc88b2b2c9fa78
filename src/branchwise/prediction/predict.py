"""Streams of texts through a model, a window at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import TypeVar

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.data.label_reader import LabelReader
from branchwise.data.written_labels import label_in
from branchwise.decisions.answers import Answer
from branchwise.decisions.replies import PredictOptions, Reply, decide
from branchwise.decisions.scores import Scores
from branchwise.io.cells import join_columns
from branchwise.io.tables.table import LABEL, Row, Table
from branchwise.labels.taxonomy import Label, deepest, format_path
from branchwise.support.errors import InputError, nearest, quote
from branchwise.support.option_names import spell, spell_command
from branchwise.support.progress import log
from branchwise.support.windows import WINDOW_ROWS, split_into_windows

T = TypeVar("T")

_WINDOW_SCORES = 1 << 20


def check_predict_options(
    bundle: Bundle,
    *,
    top_k: int | None = None,
    threshold: float | None = None,
    max_error: float | None = None,
    under: bool = False,
) -> PredictOptions:
    if top_k is not None and (not isinstance(top_k, int | np.integer) or top_k < 1):
        raise InputError(f"{spell('top_k')} cannot be {quote(top_k)}. Give a whole number from 1 up.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"The threshold cannot be {threshold}. Give a probability from 0 to 1.")
    if max_error is None:
        return PredictOptions(top_k, threshold)
    if under or threshold is not None:
        raise InputError(
            f"{spell('max_error')} cannot go with {spell('under' if under else 'threshold')}: the error rate was "
            "proved for the model's own answers over the whole taxonomy. Leave one of them out."
        )
    safe = bundle.control.thresholds(max_error, bundle.space.multi_path)
    if safe.complete == math.inf:
        log.warning(
            "The held-out rows cannot prove an error of %g%% for any full answer, so none will be complete. "
            "Raise %s, or give more rows to %s.",
            *(100 * max_error, spell("max_error"), spell_command("calibrate")),
        )
    return PredictOptions(top_k, None, safe, claims=True)


def scoring_windows(bundle: Bundle, items: Iterable[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
    return split_into_windows(items, text_of, min(WINDOW_ROWS, max(16, _WINDOW_SCORES // len(bundle.space.tree))))


def score_members(bundle: Bundle, texts: Sequence[str]) -> list[Scores]:
    return [scorer.scores(texts) for scorer in bundle.members.values()]


def predict_stream(
    bundle: Bundle,
    items: Iterable[T],
    text_of: Callable[[T], str],
    options: PredictOptions,
    under_of: Callable[[T], Label] | None = None,
) -> Iterator[tuple[T, Reply]]:
    """Each item with its reply, in order and in constant memory."""
    for window in scoring_windows(bundle, items, text_of):
        filled = [item for item in window if text_of(item).strip()]
        texts, under = list(map(text_of, filled)), list(map(under_of, filled)) if under_of else None
        replies = iter(decide(bundle.decider, texts, score_members(bundle, texts), options, under) if texts else ())
        for item in window:
            if (text := text_of(item)).strip():
                yield item, next(replies)
            else:
                empty = Answer(text, "empty", (), () if options.top_k else None, bundle.space.multi_path)
                yield item, Reply(empty, empty)


def predict_texts(bundle: Bundle, texts: Iterable[str], options: PredictOptions) -> Iterator[Reply]:
    return (reply for _, reply in predict_stream(bundle, texts, str, options))


def predict_table(bundle: Bundle, table: Table, options: PredictOptions) -> Iterator[tuple[Row, Reply]]:
    """If the table has a column in the role of a label, each answer lies at or below the node that it names."""
    reader = LabelReader(bundle.options, bundle.taxonomy)

    def read_under(item: tuple[Row, str]) -> Label:
        label = reader.read(label_in(table.cells(item[0], LABEL)), place := table.origin.at(item[0].line))
        if label.unknown:
            written = format_path(label.unknown[0])
            guess = nearest(written, (format_path(node.path) for node in bundle.taxonomy))
            raise InputError(
                f"{place}: {quote(written, 200)} is not in the model's taxonomy, so nothing lies under it. "
                f"Give a node's path or id{f', such as {quote(guess, 200)}' if guess else ''}, or leave it empty."
            )
        return deepest(label.paths)

    items = ((row, join_columns(cells)) for row, cells in table.rows_with_texts())
    replies = predict_stream(bundle, items, itemgetter(1), options, read_under if table.roles.get(LABEL) else None)
    return ((row, reply) for (row, _), reply in replies)
