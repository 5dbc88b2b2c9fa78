"""Which members of a blend earn their place."""

from collections.abc import Sequence

from branchwise.decisions.decider import Decider, fit_decider
from branchwise.decisions.scores import Scores
from branchwise.labels.space import Targets

_WORTH_KEEPING = 0.005  # the share by which a member must lower the log-loss


def choose_blend(scores: Sequence[Scores], targets: Targets) -> tuple[list[int], Decider]:
    """The numbers of the members to keep, and their decider. The least useful goes first, until each one counts."""

    def blend(members: list[int]) -> tuple[float, list[int], Decider]:
        member_scores = [scores[member] for member in members]
        decider = fit_decider(member_scores, targets)
        return decider.log_loss(member_scores, targets), members, decider

    if len(scores) == 1 or not len(targets):
        return list(range(len(scores))), fit_decider(scores, targets)
    by_chance = targets.space.tree.depth / len(targets)  # what a member's weights gain by fitting noise (Akaike)
    loss, kept, decider = blend(list(range(len(scores))))
    while len(kept) > 1:
        smaller = min(
            (blend([member for member in kept if member != out]) for out in kept), key=lambda candidate: candidate[0]
        )
        if smaller[0] > loss * (1 + _WORTH_KEEPING) + by_chance:
            break
        loss, kept, decider = smaller
    return kept, decider
