"""A later release may choose other constants for new models. A saved model goes on with its own."""

import numpy as np
import pytest
from samples import ROOT, shop

import branchwise

TEXTS = shop(10, seed=3)[0]
CHANGES = [
    ("linear", "models.linear.scorer.KNOTS", (-0.9, -0.1, 0.5)),
    ("linear", "features.tfidf._CHARACTER_SIZES", (4, 6)),
    ("bag", "features.tfidf._LENGTHS", {"words": 1.0, "characters": 0.2, "ends": 1.0, "shapes": 0.1}),
    ("prototypes", "models.prototypes.scorer._SLOPE", 4.0),
    ("hidilated", "models.hidilated.token_scores._NAME_SCORE", 1.0),
]


@pytest.mark.parametrize(("name", "constant", "value"), CHANGES)
def test_a_changed_constant_reaches_only_the_models_trained_under_it(tiny, tmp_path, name, constant, value):
    def score(model):
        return model._bundle.members[name].scores(TEXTS)

    def train():
        settings = tiny[name] | ({"epochs": 1} if name == "hidilated" else {})
        return branchwise.train(*shop(200), valid=shop(900, seed=1), model=name, settings=settings, device="cpu")

    released = ROOT / "tests" / "stored" / "format-1" / name
    as_released = score(branchwise.load(released, device="cpu"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(f"branchwise.{constant}", value)
        (model := train()).save(tmp_path / "model")
        as_trained = score(model)
        np.testing.assert_array_equal(score(branchwise.load(released, device="cpu")), as_released)
    np.testing.assert_array_equal(score(branchwise.load(tmp_path / "model", device="cpu")), as_trained)
    assert not np.allclose(score(train()), as_trained)
