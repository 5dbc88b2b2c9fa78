"""Streams of texts through a model, a window at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import TypeVar

from branchwise.bundle.bundle import Bundle
from branchwise.data.abbreviations import expand_all
from branchwise.data.label_reader import LabelReader
from branchwise.data.written_labels import label_in
from branchwise.decisions.answers import Answer
from branchwise.decisions.provable_rates import find_thresholds
from branchwise.decisions.replies import PredictOptions, Reply, decide
from branchwise.decisions.scores import Scores
from branchwise.io.cells import join_columns
from branchwise.io.tables.table import LABEL, Row, Table
from branchwise.labels.taxonomy import Label, deepest, format_path
from branchwise.prediction.index_answers import look_up_index, reply_from_index
from branchwise.support.errors import InputError, nearest, quote
from branchwise.support.limits import check_count
from branchwise.support.option_names import spell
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
    check_count("top_k", top_k)
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"The threshold cannot be {threshold}. Give a probability from 0 to 1.")
    if max_error is None:
        return PredictOptions(top_k, threshold)
    if under or threshold is not None:
        raise InputError(
            f"{spell('max_error')} cannot go with {spell('under' if under else 'threshold')}: the error rate was "
            "proved for the model's own answers over the whole taxonomy. Leave one of them out."
        )
    safe = find_thresholds(bundle.control, max_error, bundle.seen)
    return PredictOptions(top_k, None, safe, claims=True)


def scoring_windows(bundle: Bundle, items: Iterable[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
    return split_into_windows(items, text_of, min(WINDOW_ROWS, max(16, _WINDOW_SCORES // len(bundle.space.tree))))


def score_members(bundle: Bundle, texts: Sequence[str]) -> list[Scores]:
    texts = expand_all(bundle.abbreviations, texts)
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
        replies = iter(_predict_window(bundle, texts, options, under))
        for item in window:
            if (text := text_of(item)).strip():
                yield item, next(replies)
            else:
                alternatives = () if options.top_k else None
                empty = Answer(
                    text, "empty", (), alternatives, bundle.space.multi_path, "model" if bundle.index else None
                )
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


def _predict_window(
    bundle: Bundle, texts: list[str], options: PredictOptions, under: list[Label] | None
) -> list[Reply]:
    settled = look_up_index(bundle, texts, under)
    asked = [text for row, text in enumerate(texts) if row not in settled]
    under = under and [label for row, label in enumerate(under) if row not in settled]
    replies = decide(bundle.decider, asked, score_members(bundle, asked), options, under) if asked else []
    if bundle.index is None:
        return replies
    for reply in replies:
        object.__setattr__(
            reply.answer, "source", "model"
        )  # nobody else has it yet, and a copy takes ten times as long
    rest = iter(replies)
    return [
        reply_from_index(bundle, text, settled[row], options) if row in settled else next(rest)
        for row, text in enumerate(texts)
    ]
