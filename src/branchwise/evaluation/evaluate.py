"""A model's answers against labelled rows."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from branchwise.data.corpus import Corpus
from branchwise.data.hashing import row_hashes
from branchwise.decisions.answers import Answer
from branchwise.decisions.decider import Decider
from branchwise.decisions.error_counts import ErrorCount
from branchwise.decisions.replies import PredictOptions, Reply, decide
from branchwise.decisions.scores import Scores
from branchwise.evaluation.breakdown import Breakdown
from branchwise.evaluation.comparison import Comparison
from branchwise.evaluation.metrics import TOP_K, Scoreboard
from branchwise.support.errors import format_count, format_list, quote
from branchwise.support.progress import log


def evaluate_replies(
    board: Scoreboard,
    windows: Iterable[Corpus],
    predict: Callable[[Corpus], Iterable[Reply]],
    breakdown: Breakdown | None = None,
    baseline: tuple[Comparison, Callable[[Corpus], Iterable[Answer]]] | None = None,
) -> dict[str, Any]:
    """The figures of the answers as they are given. `breakdown` and `baseline` are about the full ones."""
    for corpus in windows:
        replies = list(predict(corpus))
        for label, reply in zip(corpus.labels, replies, strict=True):
            board.add(label, reply.answer)
            if breakdown is not None:
                breakdown.add(label, reply.full, reply.claim)
        if baseline:
            comparison, predict_baseline = baseline
            for label, group, reply, other in zip(
                corpus.labels, corpus.groups, replies, predict_baseline(corpus), strict=True
            ):
                comparison.add(label, group.strip(), reply.full, other)
    return board.figures() | ({"baseline": baseline[0].figures()} if baseline else {})


def evaluate_scores(
    decider: Decider, corpus: Corpus, scores: Sequence[Scores], replies: Sequence[Reply] = ()
) -> dict[str, Any] | None:
    """For rows that are already scored or answered, with 95% intervals. None when there are none."""
    if not len(corpus):
        return None
    replies = replies or decide(decider, corpus.texts, scores, PredictOptions(top_k=max(TOP_K)))
    breakdown = Breakdown(decider.space, decider.space.partial)
    figures = evaluate_replies(Scoreboard(decider.space, decider.space.partial), [corpus], lambda _: replies, breakdown)
    independent_rows = len(np.unique(row_hashes(corpus, 0)[1]))
    accuracy = ErrorCount(figures["path_accuracy"] * independent_rows, independent_rows).interval()
    return figures | {
        "path_accuracy_interval": list(accuracy),
        "micro_f1_interval": list(breakdown.intervals()["micro_f1"]),
    }


def warn_of_unknown_labels(figures: dict[str, Any]) -> None:
    if unknown := figures["unknown_labels"]:
        shown = format_list([f"{quote(label, 200)} ({format_count(rows, 'row')})" for label, rows in unknown.items()])
        log.warning("These labels are not in the model's taxonomy, and count as wrong: %s.", shown)
