"""Folders that a release wrote must open, and answer the same, in every later one. Never write them again."""

import json

import numpy as np
import pytest
from samples import ROOT

import branchwise
from branchwise.models import SCORERS
from branchwise.storage import FORMAT_VERSION

STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize("name", SCORERS)
@pytest.mark.parametrize("form", range(1, FORMAT_VERSION + 1))
def test_a_stored_model_gives_the_answers_it_gave(form, name):
    model = branchwise.load(STORED / f"format-{form}" / name)
    then = json.loads((STORED / f"format-{form}" / f"{name}.json").read_text())
    np.testing.assert_allclose(model.predict_proba(then["texts"]), then["probabilities"], atol=1e-3)
    answers = model.predict(then["texts"], max_error=then["max_error"])
    assert [[one.status, *(" > ".join(found.path) for found in one.predicted)] for one in answers] == then["answers"]
