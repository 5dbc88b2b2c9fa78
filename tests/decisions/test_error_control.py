import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import seeds
from scipy import stats

from branchwise.decisions import candidates
from branchwise.decisions.answers import Answer, Prediction
from branchwise.decisions.candidates import CANDIDATES, START_LEVEL, Candidates, walk_level
from branchwise.decisions.error_control import ErrorControl
from branchwise.decisions.error_counts import ErrorCount
from branchwise.decisions.evidence import Claim, Evidence, measure_disagreement
from branchwise.decisions.provable_rates import explain_unproved
from branchwise.decisions.thresholds import Thresholds
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy

SPACE = LabelSpace(Taxonomy.from_paths([("a", "b", "c"), ("a", "b", "d"), ("a", "e"), ("f",)]))
DRAWS = 300


def control(confidences, wrong, parents=(), wrong_parents=(), *, paths=1, disagreements=0.0, is_new_text=True):
    rows, nodes = np.ones(len(confidences), dtype=int), np.arange(len(parents))
    by_row = confidences, rows * paths, wrong, rows * disagreements, (rows > 0) & is_new_text, rows > 0
    return ErrorControl(Evidence(*by_row, nodes, nodes * 0 - 1, np.array(parents), np.array(wrong_parents), nodes * 0))


def drawn(rows, rng):
    """An overconfident model, whose errors are known.

    Its confidence c is uniform, and wrong with the chance 0.4 (1 - c): above t, the error is 0.2 (1 - t).
    The parent's confidence is uniform too, and wrong with half that chance: above t, the error is 0.1 (1 - t).
    """
    leaf, parent = rng.random((2, rows))
    wrong, wrong_parent = rng.random(rows) < 0.4 * (1 - leaf), rng.random(rows) < 0.2 * (1 - parent)
    return control(0.9 + leaf / 10, wrong, 0.9 + parent / 10, wrong_parent)


def true_errors():
    rng = np.random.default_rng(0)
    found = [drawn(3000, rng).thresholds(0.05) for _ in range(DRAWS)]
    return np.array([(2 * (1 - one.complete), 1 - one.partial) for one in found]).clip(min=0)


def test_the_promise_is_broken_in_at_most_a_tenth_of_draws():
    errors = true_errors()
    assert ((errors > 0.05).mean(axis=0) <= 0.1).all()
    assert (np.median(errors, axis=0) > 0.03).all()  # not by accepting nothing


def test_without_the_safety_margin_it_is_broken_more_often(monkeypatch):
    monkeypatch.setattr(candidates, "FAILURE_CHANCE", 0.5)
    assert ((true_errors() > 0.05).mean(axis=0) > 0.2).all()


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.2])
@pytest.mark.parametrize("rows", [500, 2500, 10_000])
def test_the_least_favourable_errors_break_it_in_at_most_a_tenth_of_draws(rows, rate):
    """From some candidate on, the true error is just over the rate, and every candidate before it has passed.

    The exact chance that a later one passes follows from the distribution of the errors so far, step by step.
    """
    step, errors = rows // CANDIDATES, np.arange(int(1.5 * rows * rate) + 20)
    for first in range(1, CANDIDATES + 1):
        chances, broken = stats.binom.pmf(errors, (first - 1) * step, rate), 0
        for candidate in range(first, CANDIDATES + 1):
            chances = np.convolve(chances, stats.binom.pmf(np.arange(step + 1), step, rate))[: len(errors)]
            level = walk_level(first / CANDIDATES) if candidate == first > 1 else START_LEVEL
            passing = errors < stats.binom.ppf(level, candidate * step, rate)
            broken, chances = broken + chances[passing].sum(), chances * ~passing
        assert broken <= 0.1, first


def test_a_threshold_is_the_lowest_strict_pass_or_where_the_walk_from_it_ends():
    tested = Candidates.among(np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.4]))
    assert tested.pick(np.array([0.001, 0.5, 0.001, 0.05, 0.5, 0.05])) == 0.6
    assert tested.pick(np.full(6, 0.05)) == math.inf


@given(seeds, st.integers(100, 1500))
def test_a_looser_rate_never_accepts_fewer_rows(seed, rows):
    rng = np.random.default_rng(seed)
    confidences, repeated = rng.random(rows), rng.random(rows) < 0.5
    disagreements = repeated * rng.choice([0, 0.03, 0.08, 0.15], rows)
    wrong = rng.random(rows) < np.where(repeated, 2 * disagreements, 0.2 * (1 - confidences))
    evidence = control(confidences, wrong, disagreements=disagreements, is_new_text=~repeated)
    thresholds = [evidence.complete_threshold(rate) for rate in np.arange(1, 30) / 100]
    assert thresholds == sorted(thresholds, reverse=True)


def test_common_texts_that_are_wrong_fail_a_threshold_that_new_texts_pass():
    confidences, is_new_text = np.full(1200, 0.99), np.arange(1200) < 1000
    assert control(confidences, ~is_new_text, is_new_text=is_new_text).complete_threshold(0.05) == math.inf
    assert control(confidences, 0 * is_new_text, is_new_text=is_new_text).complete_threshold(0.05) == 0.99


def test_several_paths_keep_the_rate_among_all_paths_and_for_the_average_row():
    confidences, few = np.full(2000, 0.99), np.arange(2000) < 60
    assert control(confidences, few, paths=2).complete_threshold(0.05) == 0.99
    assert control(confidences, 9 * few, paths=np.where(few, 9, 1)).complete_threshold(0.05) == math.inf
    short = np.arange(2000) < 120
    assert control(confidences, short, paths=np.where(short, 1, 9)).complete_threshold(0.05) == math.inf


def test_a_guess_is_held_back_even_where_the_average_allows_it():
    evidence = control(np.repeat([0.99, 0.85, 0.3], [940, 30, 30]), np.repeat([0, 1], [995, 5]))
    assert [evidence.complete_threshold(rate) for rate in (0.02, 0.2)] == [0.8, 0.3]


@given(st.integers(1, 60), st.integers(0, 60), st.floats(0.01, 0.5))
def test_the_p_value_is_the_binomial_tail_and_the_interval_is_scipys(right, wrong, rate):
    rows = right + wrong
    tail = sum(math.comb(rows, k) * rate**k * (1 - rate) ** (rows - k) for k in range(wrong + 1))
    assert ErrorCount(wrong, rows).p_value(rate) == pytest.approx(tail)
    assert ErrorCount(wrong, rows).interval() == pytest.approx(tuple(stats.binomtest(wrong, rows).proportion_ci()))


def test_a_rate_that_cannot_be_proved_names_the_nearest_and_the_rows_that_it_takes():
    message = explain_unproved(control(np.full(200, 0.97), np.arange(200) < 6), 0.05)
    nearest = next(rate for rate in np.arange(50, 99) / 1000 if stats.binom.cdf(6, 200, rate) <= START_LEVEL)
    assert f"nearest rate that they can prove is {100 * nearest:g}%" in message
    rows = int(message.split("take about ")[1].split()[0].replace(",", ""))
    assert control(np.full(rows, 0.97), np.arange(rows) < 0.03 * rows).complete_threshold(0.05) == 0.97 and rows < 2000
    assert "no number of rows" in explain_unproved(control(np.full(200, 0.97), np.arange(200) < 20), 0.05)


def full_answer():
    chances = {"a": 0.9, "f": 0.1, "b": 0.7, "e": 0.2, "c": 0.5, "d": 0.2}
    full = Answer("", "complete", (Prediction(("a", "b", "c"), None, 0.5),), (Prediction(("a", "e"), None, 0.2),))
    return full, Claim.of(SPACE, full, np.array([chances[node.path[-1]] for node in SPACE.taxonomy])), chances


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
    full, claim, chances = full_answer()
    [answer] = Thresholds(complete, partial).apply(SPACE, [full], [claim])
    assert (answer.status, answer.path, answer.confidence) == (status, path, path and chances[path[-1]])
    assert answer.alternatives == (full.alternatives if status == "complete" else full.predicted)


def test_disagreement_by_hand():
    labels = Counter({(("a", "b", "c"),): 6, (("a", "b", "d"),): 2, (("a", "e"),): 1, (("f",),): 1})
    of_answer, of_nodes = measure_disagreement(SPACE, labels, *full_answer()[:2])
    assert (of_answer, of_nodes.tolist()) == (0.4, [0.1, 0.2])
