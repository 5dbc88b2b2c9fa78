"""The evidence for a model's error rates, from its held-out rows."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.data.corpus import Corpus
from branchwise.data.splitting import Split
from branchwise.decisions.error_control import ErrorControl
from branchwise.decisions.evidence import Evidence
from branchwise.decisions.provable_rates import explain_unproved
from branchwise.decisions.replies import PredictOptions, Reply
from branchwise.decisions.scores import Scores
from branchwise.io.tables.origin import format_places
from branchwise.prediction.index_answers import look_up_index
from branchwise.prediction.predict import predict_texts
from branchwise.support.errors import format_count
from branchwise.support.progress import log
from branchwise.training.crosswise import FitDecider, answer_crosswise

SHOWN_RATES = (0.01, 0.02, 0.05, 0.1)

_WITH_CLAIMS = PredictOptions(claims=True)


def prove(
    bundle: Bundle,
    split: Split,
    validation_scores: Sequence[Scores] = (),
    fit: FitDecider | None = None,
    max_error: float | None = None,
) -> Bundle:
    """With `fit`, the validation rows prove too: each half of them is answered by a decider fitted on the other."""
    bundle, corpus, space = replace(bundle, seen=split.seen), split.corpus, split.corpus.space
    assert space
    is_random = np.isin(np.arange(len(corpus)), split.random_rows)
    rows = np.flatnonzero((split.representative | is_random) & bool(len(split.proof)))
    settled = look_up_index(bundle, [corpus.texts[row] for row in rows])  # the promise is about the other rows
    rows = np.delete(rows, list(settled))
    validation = corpus.subset(split.scored_validation)
    crosswise = answer_crosswise(validation, validation_scores, fit, _WITH_CLAIMS, folds=2) if fit and len(rows) else []
    replies = dict(zip(split.scored_validation.tolist(), crosswise, strict=False))
    others = np.setdiff1d(rows, split.validation).tolist()
    replies |= zip(others, predict_texts(bundle, [corpus.texts[row] for row in others], _WITH_CLAIMS), strict=True)
    rows = np.intersect1d(rows, list(replies)).astype(int)
    rows = np.concatenate([rows, _stand_ins(split, rows)])
    repeated, evidence = split.seen.labels_of([corpus.texts[row] for row in rows]), []
    for position, row in enumerate(rows.tolist()):
        label, (_, answer, claim) = corpus.labels[row], replies[row]
        assert claim
        other_labels = repeated.get(position, Counter()) - Counter([label])
        evidence.append((label, answer, claim, other_labels, split.representative[row], is_random[row]))
    control = ErrorControl(Evidence.gather(space, evidence))
    _name_partial_labels(corpus, rows, replies)
    rates = sorted({*SHOWN_RATES, max_error or SHOWN_RATES[0]}) if control.rows else []
    if max_error and control.complete_threshold(max_error) == math.inf:
        log.warning("%s", explain_unproved(control, max_error))
    automation = [{"max_error": rate, "complete_share": control.complete_share(rate)} for rate in rates]
    return replace(bundle, control=control).with_record(automation=automation)


def _stand_ins(split: Split, rows: np.ndarray) -> np.ndarray:
    """Validation rows whose class had no other row were sent to train. Proof rows of that kind count again for them."""
    if not split.returned:
        return rows[:0]
    ends = split.corpus.targets.ends
    is_unlearned = ends[split.training].sum(axis=0) == 0
    unlearned = rows[ends[rows] @ is_unlearned > 0]
    return np.resize(unlearned, split.returned) if len(unlearned) else unlearned


def _name_partial_labels(corpus: Corpus, rows: np.ndarray, replies: Mapping[int, Reply]) -> None:
    assert corpus.space
    space = corpus.space
    confidence = {
        row: claim.confidence
        for row in rows.tolist()
        if any(map(space.is_partial, corpus.labels[row])) and (claim := replies[row].claim)
    }
    if confidence:
        log.warning(
            "A partial label cannot confirm a full answer, so %s count as wrong in the proof of error rates. To "
            "automate "
            "more, finish these labels, the first ones first: %s.",
            format_count(len(confidence), "held-out row"),
            format_places(corpus.places(sorted(confidence, key=lambda row: -confidence[row])), limit=100),
        )
