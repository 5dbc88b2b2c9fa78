from math import exp

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import seeds, trees
from scipy.special import expit, softmax

import branchwise
from branchwise.decisions.answers import best_columns
from branchwise.decisions.decider import fit_decider
from branchwise.decisions.multi_path import MultiPathDecider
from branchwise.decisions.single_path import SinglePathDecider
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy, deepest, with_ancestors

scales = st.sampled_from([0.1, 3, 300])


def assert_no_child_exceeds_its_parent(taxonomy, probabilities):
    for number, node in enumerate(taxonomy):
        above = probabilities[:, taxonomy.index[node.path[:-1]]] if len(node.path) > 1 else 1
        assert ((probabilities[:, number] >= 0) & (probabilities[:, number] <= above)).all()


@given(trees, seeds, scales)
def test_single_path_probabilities_are_a_distribution_over_real_paths(paths, seed, scale):
    taxonomy, rng = Taxonomy.from_paths(paths), np.random.default_rng(seed)
    space = LabelSpace.from_labels(taxonomy, [(path,) for path in paths])
    decider = SinglePathDecider(space, 2 * rng.random((2, space.tree.depth)))
    scores = list(scale * rng.standard_normal((2, 4, len(space.tree)), dtype=np.float32))
    probabilities = decider.probabilities(scores)
    assert_no_child_exceeds_its_parent(taxonomy, probabilities)
    for row, answer in zip(probabilities, decider.answers("abcd", scores, top_k=99), strict=True):
        ranked = answer.predicted + answer.alternatives
        assert sorted(one.path for one in ranked) == sorted(paths)
        assert [one.confidence for one in ranked] == sorted((one.confidence for one in ranked), reverse=True)
        assert sum(one.confidence for one in ranked) == pytest.approx(1, abs=1e-4)
        below = [sum(one.confidence for one in ranked if one.path[: len(n.path)] == n.path) for n in taxonomy]
        np.testing.assert_allclose(row, below, atol=1e-4)


@given(trees, seeds, scales)
def test_multi_path_answers_are_the_closure_of_the_nodes_past_their_thresholds(paths, seed, scale):
    taxonomy, rng = Taxonomy.from_paths(paths), np.random.default_rng(seed)
    thresholds, space = rng.random(len(taxonomy)), LabelSpace(taxonomy, multi_path=True)
    decider = MultiPathDecider(space, rng.random((1, taxonomy.depth)), rng.normal(size=len(taxonomy)), thresholds)
    scores = [scale * rng.standard_normal((4, len(taxonomy)), dtype=np.float32)]
    probabilities = decider.probabilities(scores)
    assert_no_child_exceeds_its_parent(taxonomy, probabilities)
    for row, answer in zip(probabilities, decider.answers("abcd", scores, top_k=3), strict=True):
        passed, found = with_ancestors(taxonomy[n].path for n in np.flatnonzero(row > thresholds)), answer.predicted
        assert sorted(one.path for one in found) == sorted(passed - {path[:-1] for path in passed})
        assert answer.status == ("complete" if passed else "unsure")
        assert passed.isdisjoint(one.path for one in answer.alternatives)


def test_an_outcomes_score_is_the_sum_along_its_path():
    space = LabelSpace(Taxonomy.from_paths([("a", "x"), ("a", "y"), ("b",)]))  # numbered a, b, x, y
    scores = [np.array([[1, 0.5, 2, -1]], dtype=np.float32)]
    found = fit_decider([scores[0][:0]], space.targets([])).probabilities(scores)
    np.testing.assert_allclose(found[0] * (exp(3) + 1 + exp(0.5)), [exp(3) + 1, exp(0.5), exp(3), 1], rtol=1e-5)


def test_calibration_recovers_a_known_temperature_and_ignores_a_member_of_noise():
    space, rng = LabelSpace(Taxonomy.from_paths([(name,) for name in "abcde"])), np.random.default_rng(0)
    true, noise = 2 * rng.standard_normal((2, 4000, 5), dtype=np.float32)
    labels = [(("abcde"[drawn],),) for drawn in rng.multinomial(1, softmax(true.astype(float), axis=1)).argmax(axis=1)]
    np.testing.assert_allclose(fit_decider([4 * true, noise], space.targets(labels)).weights, [[0.25], [0]], atol=0.025)


def test_multi_path_calibration_recovers_known_probabilities():
    taxonomy, rng = Taxonomy.from_paths([(name,) for name in "abcd"]), np.random.default_rng(0)
    true = 2 * rng.standard_normal((4000, 4), dtype=np.float32)
    labels = [deepest(taxonomy[n].path for n in np.flatnonzero(row)) for row in rng.random(true.shape) < expit(true)]
    distorted = [3 * true + np.float32([2, -1, 0, 1])]
    decider = fit_decider(distorted, LabelSpace(taxonomy, multi_path=True).targets(labels))
    assert np.abs(decider.probabilities(distorted) - expit(true)).mean() < 0.015


@given(st.integers(1, 30), st.integers(1, 30), seeds)
def test_the_best_columns_are_those_of_a_stable_sort(width, count, seed):
    values = np.random.default_rng(seed).integers(-1, 4, (3, width)).astype("f")
    expected = [sorted(range(width), key=lambda column: -row[column])[:count] for row in values]
    assert best_columns(values, count).tolist() == expected


def test_confidences_allow_for_classes_that_no_training_row_has():
    """A fifth of all rows are of a class of their own, and the others give theirs away."""

    def rows(first, count):
        numbers = range(first, first + count)
        labels = [f"rare{number}" if number % 5 == 0 else f"common{number % 5}" for number in numbers]
        return [f"{'vwxyz'[number % 5] * 3} {number}" for number in numbers], labels

    model = branchwise.train(*rows(0, 1500), model="linear")
    texts, labels = rows(1500, 500)
    answers = model.predict(texts)
    assert np.mean([answer.path == (label,) for answer, label in zip(answers, labels, strict=True)]) == 0.8
    assert np.mean([answer.confidence for answer in answers]) == pytest.approx(0.8, abs=0.03)
