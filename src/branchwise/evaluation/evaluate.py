"""A model's answers against labelled rows."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from branchwise.data.corpus import Corpus
from branchwise.decisions.answers import Answer
from branchwise.decisions.decider import Decider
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


def evaluate_scores(decider: Decider, corpus: Corpus, scores: Sequence[Scores]) -> dict[str, Any] | None:
    """For rows that are already scored. None when there are none."""
    if not len(corpus):
        return None
    replies = decide(decider, corpus.texts, scores, PredictOptions(top_k=max(TOP_K)))
    return evaluate_replies(Scoreboard(decider.space, decider.space.partial), [corpus], lambda _: replies)


def warn_of_unknown_labels(figures: dict[str, Any]) -> None:
    if unknown := figures["unknown_labels"]:
        shown = format_list([f"{quote(label, 200)} ({format_count(rows, 'row')})" for label, rows in unknown.items()])
        log.warning("These labels are not in the model's taxonomy, and count as wrong: %s.", shown)
