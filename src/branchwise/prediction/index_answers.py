"""The answers that a model's index gives."""

from collections.abc import Sequence

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.data.abbreviations import expand_all
from branchwise.data.index import index_hashes
from branchwise.decisions.answers import Answer, predictions
from branchwise.decisions.evidence import Claim
from branchwise.decisions.replies import PredictOptions, Reply
from branchwise.labels.taxonomy import Label


def look_up_index(bundle: Bundle, texts: Sequence[str], under: Sequence[Label] | None = None) -> dict[int, Label]:
    """The settled labels, by the position of their texts. One that does not lie `under` its node is passed over."""
    if bundle.index is None:
        return {}
    entries = bundle.index.look_up(index_hashes(expand_all(bundle.abbreviations, texts)))
    labels = {row: next(iter(counts)) for row, counts in entries.items()}
    if under:
        return {
            row: label for row, label in labels.items() if not label or not under[row] or _lies_under(label, under[row])
        }
    return labels


def reply_from_index(bundle: Bundle, text: str, label: Label, options: PredictOptions) -> Reply:
    taxonomy = bundle.taxonomy
    predicted = predictions(taxonomy, [taxonomy.index[path] for path in label], [1.0] * len(label))
    alternatives = () if options.top_k else None
    answer = Answer(text, "complete" if label else "unsure", predicted, alternatives, bundle.space.multi_path, "index")
    return Reply(answer, answer, Claim(float(bool(label)), np.arange(0), np.zeros(0)) if options.claims else None)


def _lies_under(label: Label, nodes: Label) -> bool:
    return all(any(path[: len(node)] == node for node in nodes) for path in label)
