import numpy as np
import pytest
from samples import shop
from sklearn import metrics

import branchwise
from branchwise.decisions.answers import Answer, Prediction
from branchwise.evaluation.metrics import Scoreboard
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy

SPACE = LabelSpace(Taxonomy.from_paths([("a", "x"), ("a", "y"), ("b", "x"), ("c",), ("d",)]))


def figures(rows, partial=False):
    """Each row is a label, a confidence and the ranked answers, where "ax" is the path a > x."""
    board = Scoreboard(SPACE, partial)
    for label, confidence, *ranked in rows:
        found = tuple(Prediction(tuple(path), None, confidence) for path in ranked)
        board.add((tuple(label),), Answer("", "complete", found[:1], found[1:]))
    return board.figures()


def test_figures_by_hand():
    found = figures([("ax", 0.9, "ax"), ("ay", 0.6, "ax", "ay"), ("bx", 0.3, "ax", "c", "d", "bx"), ("c", 0.8, "ay")])
    # 3 nodes are hit, of 8 predicted and 7 true. F1 is 4/6 for a, 2/4 for a > x, and 0 for four other nodes.
    assert found.pop("top_k_accuracy") == {"1": 1 / 4, "3": 2 / 4, "5": 3 / 4}
    assert found.pop("level_accuracy") == [2 / 4, 1 / 3]
    assert found.pop("unknown_labels") == {}
    assert found == pytest.approx(
        {
            "rows": 4,
            "path_accuracy": 1 / 4,
            "hierarchical_precision": 3 / 8,
            "hierarchical_recall": 3 / 7,
            "micro_f1": 6 / 15,
            "macro_f1": (4 / 6 + 2 / 4) / 6,
            "macro_f1_all_nodes": (4 / 6 + 2 / 4) / 7,
            "calibration_error": (0.1 + 0.6 + 0.3 + 0.8) / 4,
        }
    )


def test_a_partial_label_is_scored_only_as_deep_as_it_goes():
    rows = [("a", 0.9, "ay"), ("b", 0.9, "ax")]
    assert (figures(rows, partial=True)["path_accuracy"], figures(rows, partial=True)["micro_f1"]) == (0.5, 0.5)
    assert figures(rows)["path_accuracy"] == 0


@pytest.mark.parametrize("multi_path", [False, True])
def test_a_fixed_threshold_gives_scikit_learns_figures(multi_path):
    texts, labels = shop(24, multi_path=multi_path)
    model = branchwise.train([*texts, "zzz"], [*labels, "Never > Seen again"], model="linear")
    texts, labels = shop(200, multi_path=multi_path, seed=1)
    truth = np.array(
        [
            [
                any(tuple(path.split(" > "))[: len(node.path)] == node.path for path in label.split(" | "))
                for node in model.taxonomy
            ]
            for label in labels
        ]
    )
    predicted, found = model.predict_proba(texts) > 0.5, model.evaluate(texts, labels, threshold=0.5)
    assert not found["unknown_labels"] and 0 < found["micro_f1"] < 1
    assert found["micro_f1"] == pytest.approx(metrics.f1_score(truth, predicted, average="micro"))
    assert found["macro_f1_all_nodes"] == pytest.approx(
        metrics.f1_score(truth, predicted, average="macro", zero_division=0)
    )
    assert found["macro_f1_all_nodes"] < found["macro_f1"]
    assert found["path_accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
