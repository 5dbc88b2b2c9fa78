import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from branchwise.decisions import error_control
from branchwise.decisions.answers import Answer, Prediction
from branchwise.decisions.error_control import ErrorControl, Thresholds, p_value
from branchwise.decisions.evidence import Claim, Evidence
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy

SPACE = LabelSpace(Taxonomy.from_paths([("a", "b", "c"), ("a", "b", "d"), ("a", "e"), ("f",)]))
DRAWS = 400


def drawn(rows, rng):
    """An overconfident model, whose errors are known.

    Its confidence c is uniform, and wrong with the chance 0.4 (1 - c): above t, the error is 0.2 (1 - t).
    The parent's confidence is uniform too, and wrong with half that chance: above t, the error is 0.1 (1 - t).
    """
    own, parent = rng.random((2, rows))
    wrong, wrong_parent = rng.random(rows) < 0.4 * (1 - own), rng.random(rows) < 0.2 * (1 - parent)
    return Evidence(0.9 + own / 10, wrong * 1.0, np.arange(rows), 0.9 + parent / 10, wrong_parent * 1.0)


def true_errors():
    rng = np.random.default_rng(0)
    found = [ErrorControl(drawn(1000, rng), drawn(2000, rng)).thresholds(0.05, False) for _ in range(DRAWS)]
    return np.array([(2 * (1 - one.complete), 1 - one.partial) for one in found]).clip(min=0)


def test_the_promise_is_broken_in_at_most_a_tenth_of_draws():
    errors = true_errors()
    assert ((errors > 0.05).mean(axis=0) <= 0.1).all()
    assert (np.median(errors, axis=0) > 0.025).all()  # not by accepting nothing


def test_without_the_safety_margin_it_is_broken_more_often(monkeypatch):
    monkeypatch.setattr(error_control, "p_value", lambda errors, limit, _: not len(errors) or errors.mean() > limit)
    assert ((true_errors() > 0.05).mean(axis=0) > 0.2).all()


def test_a_guess_is_held_back_even_where_the_average_allows_it():
    confidences, errors = np.repeat([0.99, 0.85, 0.3], [940, 30, 30]), np.repeat([0.0, 1.0], [995, 5])
    rows = Evidence(confidences, errors, np.empty(0, dtype=int), np.empty(0), np.empty(0))
    assert [ErrorControl(rows, rows).thresholds(rate, False).complete for rate in (0.02, 0.2)] == [0.8, 0.3]


@given(st.integers(1, 60), st.integers(0, 60), st.floats(0.01, 0.5))
def test_the_p_value_is_the_binomial_tail(right, wrong, rate):
    rows = right + wrong
    tail = sum(math.comb(rows, k) * rate**k * (1 - rate) ** (rows - k) for k in range(wrong + 1))
    assert p_value(np.repeat([0.0, 1.0], [right, wrong]), rate, False) == pytest.approx(tail)


def test_hoeffding_bentkus_by_hand():
    assert p_value(np.zeros(50), 0.1, True) == pytest.approx(0.9**50)
    # Ten errors in 200 rows: Bentkus gives e P(Binomial(200, 0.1) <= 10), and Hoeffding 0.0354.
    assert p_value(np.full(200, 0.05), 0.1, True) == pytest.approx(math.e * 0.008071, rel=1e-3)
    assert p_value(np.full(200, 0.2), 0.1, True) == 1


@pytest.mark.parametrize(
    ("complete", "partial", "status", "path"),
    [
        (0.5, 0.9, "complete", ("a", "b", "c")),
        (0.6, 0.4, "partial", ("a", "b")),
        (0.6, 0.8, "partial", ("a",)),
        (math.inf, 0.95, "unsure", None),
    ],
)
def test_backing_off_stops_at_the_deepest_safe_ancestor(complete, partial, status, path):
    chances = {"a": 0.9, "f": 0.1, "b": 0.7, "e": 0.2, "c": 0.5, "d": 0.2}
    best, second = Prediction(("a", "b", "c"), None, 0.5), Prediction(("a", "e"), None, 0.2)
    full = Answer("", "complete", (best,), (second,))
    claim = Claim.of(SPACE, full, np.array([chances[node.path[-1]] for node in SPACE.taxonomy]))
    answer = Thresholds(complete, partial).apply(SPACE.taxonomy, full, claim)
    assert (answer.status, answer.path, answer.confidence) == (status, path, path and chances[path[-1]])
    assert answer.alternatives == ((second,) if status == "complete" else (best,))
