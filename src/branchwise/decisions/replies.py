"""From the members' scores to the answers that are given, under the options of a prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from branchwise.decisions.answers import Answer, deepest_predictions
from branchwise.decisions.decider import Decider
from branchwise.decisions.evidence import Claim
from branchwise.decisions.scores import Scores
from branchwise.decisions.thresholds import Thresholds
from branchwise.labels.taxonomy import Label


@dataclass(frozen=True)
class PredictOptions:
    """With `threshold`, the answer is all the nodes above that probability. With `safe`, it may be cut back."""

    top_k: int | None = None
    threshold: float | None = None
    safe: Thresholds | None = None
    claims: bool = False


class Reply(NamedTuple):
    """The answer that is given, and the full one from which error control may have cut it."""

    answer: Answer
    full: Answer
    claim: Claim | None = None


def decide(
    decider: Decider,
    texts: Sequence[str],
    scores: Sequence[Scores],
    options: PredictOptions,
    under: Sequence[Label] | None = None,
) -> list[Reply]:
    space = decider.space
    if options.threshold is None:
        answers = decider.answers(texts, scores, options.top_k, None if under is None else space.marks(under))
    else:
        chosen = (
            deepest_predictions(space.taxonomy, row > options.threshold, row) for row in decider.probabilities(scores)
        )
        answers = [
            Answer(text, "complete" if predicted else "unsure", predicted, None, space.multi_path)
            for text, predicted in zip(texts, chosen, strict=True)
        ]
    if not options.claims:
        return [Reply(answer, answer) for answer in answers]
    claims = [Claim.of(space, *pair) for pair in zip(answers, decider.probabilities(scores), strict=True)]
    return list(map(Reply, options.safe.apply(space, answers, claims) if options.safe else answers, answers, claims))
