"""Streams of texts through a model, a window at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from branchwise.bundle.folder import Bundle
from branchwise.data.entries import WrittenLabel
from branchwise.data.label_reader import LabelReader
from branchwise.decisions.answers import Answer, deepest_predictions
from branchwise.decisions.decider import Decider
from branchwise.decisions.error_control import Thresholds
from branchwise.decisions.evidence import Claim
from branchwise.labels.space import Label
from branchwise.labels.taxonomy import deepest, format_path
from branchwise.support.errors import InputError, nearest, quote
from branchwise.support.progress import log

T = TypeVar("T")

_WINDOW_ROWS, _WINDOW_SCORES, _WINDOW_CHARACTERS = 2048, 1 << 20, 1 << 22


@dataclass(frozen=True)
class PredictOptions:
    """What is asked of every text. With `threshold`, the answer is all the nodes above that probability."""

    top_k: int | None = None
    threshold: float | None = None
    safe: Thresholds | None = None
    claims: bool = False

    @classmethod
    def checked(
        cls,
        parts: Bundle,
        *,
        top_k: int | None = None,
        threshold: float | None = None,
        max_error: float | None = None,
        under: bool = False,
    ) -> "PredictOptions":
        if top_k is not None and (not isinstance(top_k, int | np.integer) or top_k < 1):
            raise InputError(f"top_k cannot be {quote(top_k)}. Give a whole number from 1 up.")
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"The threshold cannot be {threshold}. Give a probability from 0 to 1.")
        if max_error is None:
            return cls(top_k, threshold)
        if under or threshold is not None:
            raise InputError(
                f"--max-error cannot go with {'--under' if under else '--threshold'}: the error rate was proved "
                "for the model's own answers over the whole taxonomy. Leave one of them out."
            )
        safe = parts.control.thresholds(max_error, parts.decider.space.multi_path)
        if safe.complete == math.inf:
            log.warning(
                "The held-out rows cannot prove an error of %g%% for any full answer, so none will be complete. "
                "Raise --max-error, or give more rows to `branchwise calibrate`.",
                100 * max_error,
            )
        return cls(top_k, None, safe, claims=True)


class Reply(NamedTuple):
    """The answer that is given, and the full one from which error control may have cut it."""

    answer: Answer
    full: Answer
    claim: Claim | None = None


def windows(parts: Bundle, items: Iterable[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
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


def predict_stream(
    parts: Bundle,
    items: Iterable[T],
    text_of: Callable[[T], str],
    asking: PredictOptions,
    under_of: Callable[[T], Label] | None = None,
) -> Iterator[tuple[T, Reply]]:
    """Each item with its reply, in order and in constant memory."""
    for window in windows(parts, items, text_of):
        filled = [item for item in window if text_of(item).strip()]
        texts, under = list(map(text_of, filled)), list(map(under_of, filled)) if under_of else None
        found = iter(decide(parts.decider, texts, score_members(parts, texts), asking, under) if texts else ())
        for item in window:
            if (text := text_of(item)).strip():
                yield item, next(found)
            else:
                empty = Answer(text, "empty", (), () if asking.top_k else None, parts.decider.space.multi_path)
                yield item, Reply(empty, empty)


def score_members(parts: Bundle, texts: Sequence[str]) -> list[np.ndarray]:
    return [scorer.scores(texts) for scorer in parts.members.values()]


def decide(
    decider: Decider,
    texts: Sequence[str],
    scores: Sequence[np.ndarray],
    asking: PredictOptions,
    under: Sequence[Label] | None = None,
) -> list[Reply]:
    space = decider.space
    if asking.threshold is None:
        answers = decider.answers(texts, scores, asking.top_k, None if under is None else space.marks(under))
    else:
        chosen = (
            deepest_predictions(space.taxonomy, row > asking.threshold, row) for row in decider.probabilities(scores)
        )
        answers = [
            Answer(text, "complete" if found else "unsure", found, None, space.multi_path)
            for text, found in zip(texts, chosen, strict=True)
        ]
    if not asking.claims:
        return [Reply(answer, answer) for answer in answers]
    claims = (Claim.of(space, *pair) for pair in zip(answers, decider.probabilities(scores), strict=True))
    return [
        Reply(asking.safe.apply(space.taxonomy, full, claim) if asking.safe else full, full, claim)
        for full, claim in zip(answers, claims, strict=True)
    ]


def make_under_reader(parts: Bundle) -> Callable[[WrittenLabel, str], Label]:
    """A reader for the cells of `--under`, given each with its place. An empty cell rules nothing out."""
    taxonomy = parts.decider.space.taxonomy
    reader = LabelReader(parts.options, taxonomy)

    def read(cell: WrittenLabel, place: str) -> Label:
        reading = reader.read(cell, place)
        if reading.unknown:
            written = format_path(reading.unknown[0])
            guess = nearest(written, (format_path(node.path) for node in taxonomy))
            raise InputError(
                f"{place}: {quote(written, 200)} is not in the model's taxonomy, so nothing lies under it. "
                f"Give a node's path or id{f', such as {quote(guess, 200)}' if guess else ''}, or leave it empty."
            )
        return deepest(reading.paths)

    return read
