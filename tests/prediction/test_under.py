from pathlib import Path

import numpy as np
import pytest
from samples import shop, shop_file, write_csv

import branchwise


@pytest.mark.parametrize("multi_path", [False, True])
def test_answers_lie_below_the_known_node(cli, linear, multi_path):
    linear(shop_file(Path("rows.csv"), multi_path=multi_path))
    rows = [
        ("tea hacksaw", "tools"),
        ("tea hacksaw", "Food > Drinks"),
        ("tea", "Gift cards"),
        ("loaf", ""),
        ("", "Food"),
    ]
    write_csv(Path("new.csv"), [("text", "Dept"), *rows])
    records = cli("predict", "model", "new.csv", "--under", "dept", "--top-k", 5, "--format", "jsonl").records
    assert [[one["path"][-1] for one in record["predicted"]] for record in records] == [
        *(["Saws"], ["Tea"], ["Gift cards"], ["Bread"], [])
    ]
    assert [[one["path"][-1] for one in record["alternatives"]] for record in records[:3]] == [
        ["Drills"],
        ["Coffee"],
        [],
    ]
    assert records[2]["predicted"][0]["confidence"] == 1


@pytest.mark.parametrize("multi_path", [False, True])
def test_the_confidence_is_conditional(multi_path):
    model = branchwise.train(*shop(60, multi_path=multi_path), model="linear")
    chances = dict(zip((node.path for node in model.taxonomy), model.predict_proba(["tea saw"])[0], strict=True))
    [answer] = model.predict(["tea saw"], under=["Tools"], top_k=2)
    for one in answer.predicted + answer.alternatives:
        np.testing.assert_allclose(one.confidence, chances[one.path] / chances[("Tools",)], atol=1e-5)


def test_an_unknown_node_names_its_line(cli, linear):
    linear(shop_file(Path("rows.csv")))
    write_csv(Path("new.csv"), [("text", "dept"), ("tea", "Food"), ("saw", "Tols")])
    error = cli("predict", "model", "new.csv", "--under", "dept", "-o", "out.csv", status=2).err
    assert "line 3" in error and 'such as "Tools"' in error and not Path("out.csv").exists()
    assert "--under" in cli("predict", "model", "new.csv", "--under", "aisle", status=2).err
