"""From the vectors of a taxonomy's words, of labelled rows and of unlabelled texts, to one direction for each answer.

An answer starts at its name, path, description and examples, and moves towards its labelled rows. Then the unlabelled
texts get soft labels, which are evened out over the answers and smoothed over neighbouring texts, and pull at it too.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from branchwise.data.corpus import Corpus
from branchwise.decisions.probabilities import softmax
from branchwise.features.tfidf import Tfidf
from branchwise.features.vectors import nearest_neighbours, rows_to_unit_length, to_unit_length
from branchwise.labels.descriptions import describe_node, mix_texts
from branchwise.labels.space import LabelSpace
from branchwise.models.matcher.settings import Settings
from branchwise.models.neural.spelling_match import SpellingMatch

_KIND_WEIGHTS = (1.0, 1.0, 0.7, 1.0)  # of the name, the path, the sentences and the examples
_SLOPE = 30.0  # from a cosine to a logit, for the soft labels
_FINAL_SLOPE = 14.0  # and for the answers, whose confidences should be modest
_INNER_PENALTY = 0.14  # in cosine, on an inner node that no labelled row ends at
_NEIGHBOURS, _SMOOTHING, _SMOOTHING_STEPS = 10, 0.95, 5
_BALANCE, _EVEN_ENOUGH = 2.0, 0.6  # above that evenness the soft labels are evened out, and below it the opposite
_SHARPENING, _SHARPEST, _WARINESS = 2.5, 3, 3  # powers by which unevenness lets only sure texts pull, and less hard
_ROUNDS = 3
_ROWS_PER_ANSWER = 10  # at which the unlabelled texts have half of their say
_CENTRING_ROWS = 20  # that the taxonomy's own centre counts for, among the texts'
_SPELLING_OF_LABELS = 0.5
_PATHS_PER_TEXT = 1.5  # when no labels say


class Solution(NamedTuple):
    directions: np.ndarray
    biases: np.ndarray
    spelling: SpellingMatch


def describe_tree(space: LabelSpace) -> tuple[list[str], sparse.csr_array]:
    """The taxonomy's texts, and how much each counts for each node that can be an answer."""
    nodes = space.taxonomy.nodes if space.multi_path else [space.taxonomy[number] for number in space.outcomes]
    return mix_texts(list(map(describe_node, nodes)), _KIND_WEIGHTS)


class MatchingProblem:
    """`texts` and `vectors` are those of the labelled rows, and then of the unlabelled ones."""

    def __init__(
        self,
        labelled: Corpus,
        texts: list[str],
        vectors: np.ndarray,
        descriptions: list[str],
        described: np.ndarray,
        mix: sparse.csr_array,
    ) -> None:
        space = self.space = labelled.targets.space
        self.answers = np.arange(len(space.tree)) if space.multi_path else space.leaves
        self.is_inner = ~space.taxonomy.is_leaf[self.answers if space.multi_path else space.outcomes]
        nodes = to_unit_length(mix @ described)
        self.nodes = to_unit_length(nodes - nodes.mean(axis=0))
        self.centre = (vectors.sum(axis=0) + _CENTRING_ROWS * nodes.mean(axis=0)) / np.float32(
            len(texts) + _CENTRING_ROWS
        )
        self.vectors, self.weights = self.project(vectors), labelled.weights
        self.tfidf = Tfidf.fit([*descriptions, *labelled.texts] or [""], characters=True)
        self.spelled_nodes = rows_to_unit_length(mix @ self.tfidf.vectors(descriptions or [""])[: len(descriptions)])
        self.spelled = self.tfidf.vectors(texts or [""])[: len(texts)]
        ends = labelled.targets.ends  # a partial label is shared among the answers below it
        marks = ends if space.multi_path else sparse.csr_array(ends @ space.outcome_paths.T)
        self.labels = sparse.csr_array(marks if space.multi_path else marks / np.maximum(marks.sum(axis=1), 1)[:, None])
        self.paths_per_text = (ends.nnz + 5 * _PATHS_PER_TEXT) / (len(labelled) + 5)
        neighbours = nearest_neighbours(self.vectors, _NEIGHBOURS if len(texts) > len(labelled) else 0).power(3)
        neighbours = neighbours + neighbours.T
        self.neighbours = sparse.csr_array(neighbours / np.maximum(neighbours.sum(axis=1), 1e-6)[:, None])

    def project(self, vectors: np.ndarray) -> np.ndarray:
        return to_unit_length(vectors - self.centre)

    def solve(self, settings: Settings, without: np.ndarray | None = None) -> Solution:
        """The labelled rows that are left `without` neither teach nor count as unlabelled."""
        rows, weights = len(self.weights), self.weights.copy()
        weights[[] if without is None else without] = 0
        labels = sparse.csr_array(self.labels * weights[:, None], dtype=np.float32)
        taught, named = settings.label_weight * labels.T, float(settings.node_names)
        anchors = named * self.nodes + taught @ self.vectors[:rows]
        spelled = rows_to_unit_length(named * self.spelled_nodes + _SPELLING_OF_LABELS * taught @ self.spelled[:rows])
        spelled = settings.spelling_weight / math.sqrt(2) * spelled.T.tocsr()  # a text's vector has two unit parts
        counts = labels.sum(axis=0)
        biases = _log_prior(counts) / _SLOPE - _INNER_PENALTY * (self.is_inner & (counts == 0))
        directions, pool = to_unit_length(anchors), self.vectors[rows:]
        if len(pool) and settings.pool_weight:
            fixed = (self.spelled @ spelled).toarray() + biases.astype(np.float32)
            soft = softmax(_SLOPE * (self.vectors @ directions.T + fixed))
            # Few texts for each answer say little. And where a few answers have most, they draw the others to them.
            leaves = ~self.is_inner
            evenness = _evenness(soft[:, leaves].sum(axis=0))
            say = len(pool) / (len(pool) + _ROWS_PER_ANSWER * int(leaves.sum()))
            balance = float(np.clip(_BALANCE * (evenness - _EVEN_ENOUGH), -0.5, 0.6))
            for number in range(_ROUNDS):
                soft = softmax(_SLOPE * (self.vectors @ directions.T + fixed)) if number else soft
                factors = self._even_out(soft, balance)
                pull = (
                    self._smooth(soft * factors, labels, weights, say)[rows:].T
                    ** min(evenness**-_SHARPENING, _SHARPEST)
                    @ pool
                )
                directions = to_unit_length(anchors + settings.pool_weight * say * evenness**_WARINESS * pull)
            biases += np.log(factors) / _SLOPE
        return self._place_in_tree(directions, biases, spelled)

    def _even_out(self, soft: np.ndarray, balance: float) -> np.ndarray:
        """A factor for each answer. A `balance` of 1 gives them equal shares, and one below 0 favours the common."""
        factors = ((soft.sum(axis=0) + 1) / (len(soft) + soft.shape[1]) * soft.shape[1]) ** -balance
        return np.where(self.is_inner, np.minimum(factors, 1), factors).astype(np.float32)

    def _smooth(self, soft: np.ndarray, labels: sparse.csr_array, weights: np.ndarray, say: float) -> np.ndarray:
        """Each row's soft labels, mixed with those of its neighbours. A labelled row keeps its label."""
        known, soft = np.flatnonzero(weights), soft / soft.sum(axis=1, keepdims=True)
        given, sure = labels[known].toarray(), weights[known, None]
        soft[known] = sure * given / given.sum(axis=1, keepdims=True) + (1 - sure) * soft[known]
        trust = np.full((len(soft), 1), _SMOOTHING * say, dtype=np.float32)
        trust[known] *= 1 - sure
        smoothed, start = soft, (1 - trust) * soft
        for _ in range(_SMOOTHING_STEPS):
            smoothed = start + trust * (self.neighbours @ smoothed)
        return smoothed

    def _place_in_tree(self, directions: np.ndarray, biases: np.ndarray, spelled: sparse.csr_array) -> Solution:
        """With one path, an answer's whole score lies on its last node."""
        nodes, count = len(self.space.tree), len(self.answers)
        place = sparse.csr_array(
            (np.full(count, _FINAL_SLOPE, np.float32), (self.answers, np.arange(count))), (nodes, count)
        )
        spelling = SpellingMatch(
            self.space, self.tfidf, sparse.csr_array(spelled @ place.T, dtype=np.float32), self.paths_per_text
        )
        return Solution((place @ directions).astype(np.float32), (place @ biases).astype(np.float32), spelling)


def _evenness(counts: np.ndarray) -> float:
    """1 when all answers are equally common, and near 0 when one has all the rows."""
    shares = counts / counts.sum() + 1e-12
    return float(np.exp(-(shares * np.log(shares)).sum()) / len(shares))


def _log_prior(counts: np.ndarray) -> np.ndarray:
    """How much likelier each answer is than one without rows. Counts that vary only by chance say nothing."""
    mean = counts.mean()
    excess = counts.var() - mean
    return np.log1p(counts * min(excess / mean**2, 2)) if excess > 0 else np.zeros(len(counts))
