"""The evidence for a model's error rates, from its held-out rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from branchwise.bundle.bundle import Bundle
from branchwise.data.corpus import Corpus
from branchwise.data.splitting import Split
from branchwise.decisions.error_control import ErrorControl
from branchwise.decisions.evidence import Evidence
from branchwise.decisions.replies import PredictOptions, Reply, decide
from branchwise.decisions.scores import Scores
from branchwise.prediction.predict import predict_texts

_WITH_CLAIMS = PredictOptions(claims=True)


def prove(bundle: Bundle, split: Split, validation_scores: Sequence[Scores]) -> Bundle:
    counted = split.representative[split.scored_validation]
    validation = split.corpus.subset(split.scored_validation[counted])
    scores = [member[counted] for member in validation_scores]
    replies = decide(bundle.decider, validation.texts, scores, _WITH_CLAIMS) if len(validation) else []
    proof = gather_evidence(bundle, split.corpus.subset(split.proof[split.representative[split.proof]]))
    return replace(bundle, control=ErrorControl(gather_evidence(bundle, validation, replies), proof))


def gather_evidence(bundle: Bundle, corpus: Corpus, replies: Iterable[Reply] | None = None) -> Evidence:
    pairs = zip(corpus.labels, replies or predict_texts(bundle, corpus.texts, _WITH_CLAIMS), strict=True)
    return Evidence.gather(bundle.space, ((label, reply.full, reply.claim) for label, reply in pairs if reply.claim))
