"""Each old node's likeliest new nodes, from the top of the old tree down."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from branchwise.data.corpus import Corpus
from branchwise.decisions.answers import best_columns
from branchwise.decisions.probabilities import softmax
from branchwise.features.tfidf import Tfidf
from branchwise.features.vectors import rows_to_unit_length, to_unit_length
from branchwise.labels.descriptions import describe_node, mix_texts
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy
from branchwise.support.spelling import fold_spelling

_CHUNK = 512
_KEPT = 5  # of a parent's matches, which guide its children
_SLOPE = 25.0
# What each likeness counts for. They are cosines.
_NAME, _PATH, _DESCRIPTION, _SPELLED_NAME, _SPELLED_PATH, _ROWS = 0.2, 0.5, 0.8, 0.5, 0.3, 0.8
# And what is added for lying below the parent's match, for being its child, or for being that match itself.
_BELOW, _CHILD, _INHERITED = 0.1, 0.13, 0.22
_NEAR_NAME = 0.45  # the cosine from which two names begin to count as one
_SAME_NAME, _BOTH_LEAVES = 0.03, 0.02

Embed = Callable[[Sequence[str]], np.ndarray | None]


class _Likeness:
    """The weighted sum of the cosines between old and new nodes."""

    def __init__(self, old: Taxonomy, new: Taxonomy, rows: Corpus, embed: Embed) -> None:
        described, count = [describe_node(node) for node in (*old, *new)], len(old)
        texts = list(dict.fromkeys([*(text for node in described for kind in node for text in kind), *rows.texts])) or [
            ""
        ]
        numbers, meant = {text: number for number, text in enumerate(texts)}, embed(texts)
        spelled = Tfidf.fit(texts, characters=True).vectors(texts)

        def gather(vectors: Any, *weights: float) -> Any:
            used, mix = mix_texts(described, weights)
            return _centre(mix @ vectors[[numbers[text] for text in used]])

        main = spelled if meant is None else meant
        everything = gather(main, 1, 0.5, 1, 1)
        kinds = [(_NAME, gather(main, 1, 0, 0, 0)), (_PATH, gather(main, 0, 1, 0, 0))]
        kinds += [(_SPELLED_NAME, gather(spelled, 1, 0, 0, 0)), (_SPELLED_PATH, gather(spelled, 0, 1, 0, 0))]
        kinds += [(_DESCRIPTION, everything)] * any(node.sentences or node.examples for node in described)
        self._terms = [(weight, vectors[:count], vectors[count:].T) for weight, vectors in kinds]
        self._scale = 1 / sum(weight for weight, _ in kinds)
        if len(rows):
            below = replace(rows, space=LabelSpace(old, multi_path=True)).targets.positive.T.astype(np.float32)
            self._terms.append(
                (
                    _ROWS,
                    _centre(below @ _centre(main[[numbers[text] for text in rows.texts]]), False),
                    everything[count:].T,
                )
            )

    def of(self, nodes: slice) -> tuple[np.ndarray, np.ndarray]:
        """Shapes: (old nodes, new nodes). Of everything together, and of the names alone."""
        products = (old[nodes] @ new for _, old, new in self._terms)
        cosines = [product if isinstance(product, np.ndarray) else product.toarray() for product in products]
        together = sum(weight * cosine for (weight, _, _), cosine in zip(self._terms, cosines, strict=True))
        return np.asarray(self._scale * together), cosines[0]


def match_trees(old: Taxonomy, new: Taxonomy, rows: Corpus, embed: Embed, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Shapes: (old nodes, count): new nodes, the likeliest first, and their probabilities. `rows` have old labels."""
    likeness, kept = _Likeness(old, new, rows, embed), min(max(count, _KEPT), len(new))
    best, chances = np.zeros((len(old), kept), dtype=int), np.zeros((len(old), kept), dtype=np.float32)
    descendants, inner = LabelSpace(new).paths.T.tocsr(), np.flatnonzero(new.parent >= 0)
    children = sparse.csr_array((np.ones(len(inner), dtype=np.float32), (new.parent[inner], inner)), descendants.shape)
    guidance = _BELOW * descendants + _CHILD * children + _INHERITED * sparse.eye_array(len(new), dtype=np.float32)
    names: dict[str, int] = {}
    old_names, new_names = (
        np.array([names.setdefault(fold_spelling(node.path[-1]), len(names)) for node in tree]) for tree in (old, new)
    )
    for level in old.levels:
        for start in range(level.start, level.stop, _CHUNK):
            nodes = slice(start, min(start + _CHUNK, level.stop))
            same_name = old_names[nodes, None] == new_names
            alike, names_alike = likeness.of(nodes)
            scores = alike + _SAME_NAME * same_name + _BOTH_LEAVES * (old.is_leaf[nodes, None] == new.is_leaf)
            if level.start:
                parents, guides = old.parent[nodes], np.zeros(scores.shape, dtype=np.float32)
                np.put_along_axis(guides, best[parents], chances[parents], axis=1)
                guided = (sparse.csr_array(guides) @ guidance).toarray()
                # A node with a likely counterpart among the children of its parent's match does not fall back to that.
                near = np.maximum(same_name, (names_alike - _NEAR_NAME) / (1 - _NEAR_NAME))
                has_namesake = ((sparse.csr_array(guides) @ children).toarray() * near).max(axis=1, keepdims=True)
                scores += guided - _INHERITED * guides * has_namesake
            probabilities = softmax(_SLOPE * scores)
            best[nodes] = best_columns(probabilities, kept)
            chances[nodes] = np.take_along_axis(probabilities, best[nodes], axis=1)
    return best[:, :count], chances[:, :count]


def _centre(vectors: Any, subtract_mean: bool = True) -> Any:
    """Unit vectors. Dense ones lose what they all share, and a zero vector stays zero."""
    if not isinstance(vectors, np.ndarray):
        return rows_to_unit_length(sparse.csr_array(vectors))
    vectors = to_unit_length(vectors)
    return to_unit_length(vectors - subtract_mean * vectors.mean(axis=0) * vectors.any(axis=1, keepdims=True))
