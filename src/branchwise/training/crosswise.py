"""Answers to the validation rows from deciders that were fitted without them."""

from collections.abc import Callable, Sequence

import numpy as np

from branchwise.data.corpus import Corpus
from branchwise.data.splitting import split_into_folds
from branchwise.decisions.decider import Decider
from branchwise.decisions.replies import PredictOptions, Reply, decide
from branchwise.decisions.scores import Scores

FitDecider = Callable[[Sequence[Scores], np.ndarray], Decider]  # from the members' scores and the rows to fit on


def answer_crosswise(
    corpus: Corpus, scores: Sequence[Scores], fit: FitDecider, options: PredictOptions, folds: int
) -> list[Reply]:
    """One reply for each row, or none at all if the rows cannot be divided."""
    parts, replies = split_into_folds(corpus, folds) if len(corpus) else [], dict[int, Reply]()
    for rows in parts if len(parts) > 1 else ():
        decider = fit(scores, np.setdiff1d(np.arange(len(corpus)), rows))
        texts = [corpus.texts[row] for row in rows]
        replies |= zip(rows.tolist(), decide(decider, texts, [member[rows] for member in scores], options), strict=True)
    return [replies[row] for row in sorted(replies)]
