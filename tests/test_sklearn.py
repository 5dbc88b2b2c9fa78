import pickle

import numpy as np
import pandas as pd
import pytest
from samples import shop
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from branchwise.sklearn import HierarchicalTextClassifier

TEXTS, LABELS = shop(150)
RAGGED = [label.split(" > ") for label in LABELS]
LEVELS = np.array([path + [""] * (3 - len(path)) for path in RAGGED])


@pytest.fixture
def estimator():
    return HierarchicalTextClassifier("linear")


@pytest.mark.parametrize(
    "y", [LEVELS, RAGGED, pd.DataFrame(LEVELS).replace("", None)], ids=["array", "ragged", "frame"]
)
def test_takes_and_gives_one_column_per_level(estimator, y):
    found = estimator.fit(TEXTS, y).predict(["the latte", "the voucher"])
    assert found.tolist() == [["Food", "Drinks", "Coffee"], ["Gift cards", "", ""]]
    assert estimator.score(["the latte", "the voucher"], [["Food", "Drinks", "Coffee"], ["Food", "", ""]]) == 0.5


def test_takes_and_gives_several_paths(estimator):
    texts, labels = shop(200, multi_path=True)
    y = [[path.split(" > ") for path in label.split(" | ")] for label in labels]
    both, one = estimator.fit(texts, y).predict(["the red saw bagel", "the old voucher"]).tolist()
    assert sorted(both) == [["Food", "Bread", ""], ["Tools", "Saws", ""]]
    assert one == [["Gift cards", "", ""], ["", "", ""]]


@pytest.mark.parametrize(
    "y", [np.array(LABELS), np.unique(LABELS, return_inverse=True)[1] * 4], ids=["paths", "numbers"]
)
def test_one_label_per_row_suits_scikit_learns_own_metrics(estimator, y):
    assert cross_val_score(estimator, TEXTS, y, cv=2, scoring="accuracy").min() > 0.7
    probabilities = estimator.fit(TEXTS, y).predict_proba(TEXTS)
    np.testing.assert_array_equal(estimator.classes_, np.unique(y))
    np.testing.assert_array_equal(estimator.classes_[probabilities.argmax(axis=1)], y)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


def test_works_in_a_pipeline_under_cross_validation(estimator):
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame["title"]), estimator)
    assert cross_val_score(pipeline, pd.DataFrame({"title": TEXTS}), LEVELS, cv=3).min() > 0.8


def test_grid_search_finds_the_better_settings(estimator):
    search = GridSearchCV(estimator, {"settings": [{"prune": 99}, {"c": 1}]}, cv=2).fit(TEXTS, LEVELS)
    assert search.best_params_ == {"settings": {"c": 1}}


def test_a_clone_is_unfitted_and_a_pickle_is_not(estimator):
    estimator.set_params(seed=3).fit(TEXTS, LEVELS)
    assert clone(estimator).get_params() == estimator.get_params()
    with pytest.raises(NotFittedError):
        clone(estimator).predict(TEXTS)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(estimator)).predict(TEXTS), LEVELS)
