from pathlib import Path

import numpy as np
import pytest
from samples import noisy_shop, write_csv

import branchwise
from branchwise.decisions.answers import Answer, Prediction
from branchwise.evaluation.comparison import Comparison
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Node, Taxonomy

SPACE = LabelSpace(Taxonomy([Node(("a",), "1"), Node(("b",), "2")]))


def answer(name):
    return Answer("", "complete", (Prediction((name,), None, 1.0),))


def compared(pairs, groups=None):
    """Each pair says whether the new model is right, and whether the baseline is."""
    comparison = Comparison(SPACE, False, SPACE.taxonomy)
    for row, pair in enumerate(pairs):
        comparison.add((("a",),), groups[row] if groups else "", *(answer("a" if right else "b") for right in pair))
    return comparison.figures()


def test_the_interval_is_that_of_paired_proportions():
    found = compared([(1, 1)] * 700 + [(0, 0)] * 200 + [(1, 0)] * 35 + [(0, 1)] * 65)
    margin = 1.96 * np.sqrt(100 - 30**2 / 1000) / 1000  # unpaired, it would be twice as wide
    assert found["path_accuracy"]["difference"] == pytest.approx(-0.03)
    assert found["path_accuracy"]["interval"] == pytest.approx([-0.03 - margin, -0.03 + margin], abs=0.002)
    assert found["verdict"] == "worse"


@pytest.mark.parametrize(("lost", "verdict"), [(0, "unclear"), (3, "unclear"), (7, "worse")])
def test_a_few_rows_prove_nothing(lost, verdict):
    assert compared([(1, 1)] * 50 + [(0, 1)] * lost)["verdict"] == verdict


def test_the_rows_of_one_group_count_as_one():
    pairs = [(0, 1)] * 20 + [(1, 0)] * 5
    assert [compared(pairs, groups)["verdict"] for groups in (None, ["x"] * 20 + [*"abcde"])] == ["worse", "unclear"]


def test_a_renamed_node_is_matched_by_its_id():
    comparison = Comparison(SPACE, False, Taxonomy([Node(("old name",), "1")]))
    comparison.add((("a",),), "", answer("a"), answer("old name"))
    assert comparison.figures()["path_accuracy"]["baseline"] == 1


def test_a_worse_model_exits_with_3_and_names_its_nodes(cli):
    texts, labels = noisy_shop(400)
    good = branchwise.train(texts, labels, model="linear")
    spoiled = [label.replace("Tea", "Coffee") for label in labels]
    bad = branchwise.train(texts, spoiled, model="linear", text_columns="title")
    good.save("good"), bad.save("bad")
    texts, labels = noisy_shop(300, seed=1)
    rows = [("text", "title", "label"), ("no", "label", ""), *zip(texts, texts, labels, strict=True)]
    data = write_csv(Path("new.csv"), rows)
    run = cli("evaluate", "bad", data, "--baseline", "good", status=3)
    assert "significantly worse" in run.out and "Food > Drinks > Tea" in run.out
    figures = cli("evaluate", "good", data, "--baseline", "bad", "--json").json
    assert figures["baseline"]["verdict"] == "better"
    assert figures["baseline"]["micro_f1"]["baseline"] == bad.evaluate(texts, labels)["micro_f1"]
    assert figures == good.evaluate(texts, labels, baseline=bad)
    assert "not significantly different" in cli("evaluate", "good", data, "--baseline", "good").out
