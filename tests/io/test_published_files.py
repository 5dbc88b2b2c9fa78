"""Other people's files, as they publish them. These tests skip where the files are absent."""

import json
import subprocess
import sys

import pytest
from samples import published, shop_file


@pytest.mark.parametrize(
    ("name", "nodes", "top"),
    [
        ("taxonomies/google.txt", 5595, 21),
        ("taxonomies/shopify.txt", 10_595, 26),
        ("taxonomies/iab-content-3.1.tsv", 704, None),
        ("taxonomies/wos.taxonomy", 141, 7),
        ("taxonomies/rcv1.taxonomy", 103, 4),
        ("taxonomies/nyt.taxonomy", 166, 4),
        ("naics/taxonomy.csv", 2209, 20),
        ("naics-revision/2017_Codes.xlsx", 2196, 20),
    ],
)
def test_node_counts(cli, name, nodes, top):
    found = cli("taxonomy", published(f"data/{name}"), "--json").json
    assert len(found) == nodes
    assert top in {None, sum(len(node["path"]) == 1 for node in found)}


def test_census_workbooks_train_as_they_are(cli, linear):
    folder = published("data/naics-revision")
    options = ["--text", "INDEX ITEM DESCRIPTION", "--label", "NAICS17", "--taxonomy", folder / "2017_Codes.xlsx"]
    index = folder / "2017_NAICS_Index_File.xlsx"
    assert "There are 25 rows with a label outside" in linear(index, *options, status=2).err
    assert "Left out 25 rows" in linear(index, *options, "--skip-unknown", "--set", "epochs=1").err
    with open("new.txt", "w") as file:
        file.write("Soybean farming\n")
    assert cli("predict", "model", "new.txt", "--format", "jsonl").records[0]["predicted"][0]["id"] == "111110"


@pytest.mark.parametrize("name", ["wikivitals", None])
def test_evaluate_agrees_with_the_independent_scorer(cli, linear, tmp_path, name):
    scorer = published("tools/score.py")
    if name:
        train, test = (published(f"data/{name}/{part}.csv") for part in ("train", "test"))
    else:
        train, test = shop_file(tmp_path / "a.csv", 12, multi_path=True), shop_file(tmp_path / "b.csv", multi_path=True)
    linear(train, "--set", "epochs=1")
    cli("predict", "model", test, "-o", "answers.jsonl")
    theirs = json.loads(subprocess.check_output([sys.executable, scorer, test, "answers.jsonl"]))
    ours = cli("evaluate", "model", test, "--json").json
    assert 0 < ours["path_accuracy"] < 1
    for rate in ("path_accuracy", "micro_f1", "macro_f1"):
        assert 100 * ours[rate] == pytest.approx(theirs[rate], abs=0.006)
    if name:
        assert 100 * ours["calibration_error"] == pytest.approx(theirs["ece"], abs=0.006)
