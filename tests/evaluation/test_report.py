from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from samples import shop_file, write_csv

from branchwise.decisions.answers import Answer, Prediction
from branchwise.decisions.evidence import Claim
from branchwise.evaluation.breakdown import Breakdown
from branchwise.evaluation.charts import taxonomy_map
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy

HOSTILE = '</script><img src=x onerror="alert(1)">{{ 7*7 }}'


def breakdown(rows):
    """Each row is a label, an answer and its confidence, where "ax" is the path a > x."""
    found = Breakdown(LabelSpace(Taxonomy.from_paths([("a", "x"), ("a", "y"), ("<",)])), False)
    for label, path, confidence in rows:
        answer = Answer("text", "complete", (Prediction(tuple(path), None, confidence),))
        found.add((tuple(label),), answer, Claim(confidence, np.empty(0), np.empty(0)))
    return found


def test_the_sections_by_hand():
    found = breakdown([("ax", "ax", 0.9), ("ay", "ax", 0.8), ("ax", "ax", 0.7), ("<", "ay", 0.2)])
    np.testing.assert_allclose(found.automation(), [[1 / 4, 2 / 4, 3 / 4, 1], [0, 1 / 2, 1 / 3, 2 / 4]])
    np.testing.assert_allclose(found.reliability(bins=2), [[0.45, 0.85], [0.5, 0.5], [2, 2]])
    assert found.confusions == {((("a", "y"),), (("a", "x"),)): 1, ((("<",),), (("a", "y"),)): 1}
    rare, common = found.by_rarity(np.array([2, 34, 30, 4]))  # <, a, a > x, a > y
    assert rare == {"fewest": 1, "most": 4, "classes": 2, "rows": 2, "recall": 0, "macro_f1": 0}
    assert common == {"fewest": 20, "most": 99, "classes": 1, "rows": 2, "recall": 1, "macro_f1": 0.8}
    [boxes] = taxonomy_map(found)["data"]
    assert dict(zip(boxes["labels"], boxes["values"], strict=True)) == {"All": 0, "&lt;": 1, "a": 0, "x": 2, "y": 1}


def test_the_interval_is_near_the_normal_one():
    interval = breakdown([("ax", "ax", 0.9)] * 320 + [("ay", "ax", 0.9)] * 80).intervals()["path_accuracy"]
    assert interval == pytest.approx((0.8 - 1.96 * 0.02, 0.8 + 1.96 * 0.02), abs=0.006)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, text):
        self.texts.append(text)


@pytest.mark.parametrize("multi_path", [False, True])
@pytest.mark.parametrize("text", [HOSTILE, ""])
def test_the_page_is_self_contained_and_users_text_stays_text(cli, linear, multi_path, text):
    linear(shop_file(Path("rows.csv"), multi_path=multi_path))
    write_csv(Path("new.csv"), [("text", "a", "b"), (text, "Food", HOSTILE)])
    cli("evaluate", "model", "new.csv", "--label", "a", "--label", "b", "--report", "report.html")
    page = Page("report.html")
    assert page.tags.count("script") == 2 and "img" not in page.tags and not page.attributes & {"src", "href"}
    assert f"Food > {HOSTILE}" in page.texts and (HOSTILE in page.texts) == bool(text)


def test_a_report_replaces_nothing_unasked(cli, linear):
    linear(shop_file(Path("rows.csv")))
    Path("report.html").write_text("mine")
    assert "--overwrite" in cli("evaluate", "model", "rows.csv", "--report", "report.html", status=2).err
    assert "the input" in cli("evaluate", "model", "rows.csv", "--report", "rows.csv", "--overwrite", status=2).err
