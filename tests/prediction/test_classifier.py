import numpy as np
import pytest
from samples import shop

import branchwise
from branchwise import InputError


@pytest.fixture(scope="module")
def model():
    return branchwise.train(*shop(200), model="linear")


def test_probabilities_are_in_the_order_of_the_taxonomy(model):
    probabilities, [answer] = model.predict_proba(["the saw", " "]), model.predict(["the saw"])
    by_path = dict(zip((node.path for node in model.taxonomy), probabilities[0], strict=True))
    assert (answer.path, answer.id) == (("Tools", "Saws"), None)
    assert by_path["Tools", "Saws"] == pytest.approx(answer.confidence, abs=1e-6)
    assert not probabilities[1].any()


def test_no_texts_get_no_answers(model):
    assert model.predict([]) == []
    assert model.predict_proba([]).shape == (0, 9)
    assert [answer.status for answer in model.predict([None, np.nan, ""])] == ["empty"] * 3


def test_a_multi_path_answer_has_no_one_path():
    [answer] = branchwise.train(*shop(50, multi_path=True), model="linear").predict(["tea"])
    with pytest.raises(InputError, match=r"answer\.predicted"):
        _ = answer.path


def test_a_node_without_rows_is_kept_and_can_be_predicted(tmp_path):
    (tmp_path / "tree.txt").write_text("Food > Tea\nFood > Honey\nTools > Saws\n")
    model = branchwise.train(["sencha", "blade"], ["Tea", "Saws"], model="linear", taxonomy=tmp_path / "tree.txt")
    assert model.predict(["clear honey"])[0].path == ("Food", "Honey")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.predict("one text"), "must be a list"),
        (lambda model: model.predict([{"title": "tea"}]), 'no column "text"'),
        (lambda model: model.predict(["tea"], top_k=0), "top_k"),
        (lambda model: model.predict(["x" * (2**20 + 1)]), "1 MiB"),
        (lambda model: model.evaluate(["tea"], ["a", "b"]), "1 texts but 2 labels"),
        (lambda model: model.evaluate(["tea"], ["a"], threshold=2), "from 0 to 1"),
        (lambda _: branchwise.train([], [], model="linear"), "no row"),
        (lambda _: branchwise.train(["a", "b"], ["x", "x"], model="linear"), "same label"),
    ],
)
def test_wrong_arguments_get_their_cause(model, call, message):
    with pytest.raises(InputError, match=message):
        call(model)
