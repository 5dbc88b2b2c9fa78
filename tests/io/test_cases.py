"""One test for each awkward file in cases/."""

import math
from pathlib import Path

import numpy as np
import pytest
from python_calamine import CalamineWorkbook
from samples import CASES, read_csv, write_csv

import branchwise


def nodes():
    return {" > ".join(node.path) for node in branchwise.load("model").taxonomy}


def answer(text):
    return branchwise.load("model").predict([text], top_k=10)[0]


def test_same_name_under_two_parents(linear):
    linear(CASES / "same-name-two-parents.csv")
    assert nodes() == {"Men", "Women", "Men > Shoes", "Women > Shoes", "Men > Men"}
    assert answer("men's leather oxford").path == ("Men", "Shoes")
    figures = branchwise.load("model").evaluate(["men's leather oxford"], ["Women > Shoes"])
    assert (figures["path_accuracy"], figures["micro_f1"], figures["level_accuracy"]) == (0, 0, [0, 0])


def test_shallow_leaf(linear):
    linear(CASES / "shallow-leaf.csv")
    found = answer("gift card")
    assert len(nodes()) == 5
    assert (found.path, found.status) == (("Gift cards",), "complete")
    assert {one.path for one in found.alternatives} == {("Food", "Drinks", "Tea"), ("Food", "Drinks", "Coffee")}
    assert sum(one.confidence for one in found.predicted + found.alternatives) == pytest.approx(1, abs=1e-5)


def test_inner_node(linear):
    assert "--inner-labels partial" in linear(CASES / "inner-node.csv").err
    assert (answer("food hamper").path, answer("food hamper").status) == (("Food",), "complete")


def test_one_example_class(linear):
    assert linear(CASES / "one-example-class.csv", "--json").json["rows"]["fit"] == 13
    assert answer("cast iron anvil").path == ("Tools", "Anvils")


@pytest.mark.parametrize(
    ("model", "terms"), [("bhcn", {"local", "hierarchical"}), ("hidilated", {"focal", "joint", "match", "path"})]
)
def test_one_child_levels(tiny, model, terms):
    rows = read_csv(CASES / "one-child-levels.csv")
    trained = branchwise.train(rows, [row["label"] for row in rows], model=model, settings=tiny[model])
    assert all(math.isfinite(epoch[term]) for epoch in trained.manifest["history"][model]["epochs"] for term in terms)
    np.testing.assert_allclose(trained.predict_proba(["tea"])[0, :2], 1, atol=1e-6)


def test_codes_come_back_as_typed(linear):
    linear(CASES / "codes.csv", "--label", "group", "--label", "code")
    assert nodes() == {"01", "1", "01 > 011", "1 > 11", "1 > 1.10", "1 > 1.1"}
    assert [answer(text).path for text in ("shop manager", "hotel manager")] == [("1", "1.10"), ("1", "1.1")]


def test_na_is_a_name(linear):
    assert linear(CASES / "na-is-a-name.csv", "--json").json["rows"]["fit"] == 7
    assert nodes() == {"Region", "Region > NA", "Region > EU", "Severity", "Severity > None"}
    assert answer("null").path == ("Severity", "None")


def test_separator_in_name(cli, linear):
    file = CASES / "separator-in-name.csv"
    assert not linear(file, "--label", "level 1", "--label", "level 2", "--json").json["multi_path"]
    assert len(nodes()) == 3
    found = [record["predicted"][0]["path"] for record in cli("predict", "model", file, "--format", "jsonl").records]
    assert found == [["Screens", "> 40 inch"]] * 2 + [["Screens", "TV | Monitor stands"]] * 2
    assert cli("evaluate", "model", file, "--json").json["path_accuracy"] == 1


def test_awkward_texts(cli, linear):
    linear(CASES / "inner-node.csv")
    file = CASES / "awkward-texts.csv"
    texts = [row["text"] for row in read_csv(file)]
    records = cli("predict", "model", file, "--format", "jsonl").records
    assert [(record["id"], record["text"]) for record in records] == list(zip("123456789", texts, strict=True))
    assert [record["status"] for record in records] == ["complete", "empty", "empty"] + ["complete"] * 6
    assert "[bold]tea[/" in cli("predict", "model", file).out
    cli("predict", "model", file, "-o", "out.csv")
    assert [row["text"] for row in read_csv(Path("out.csv"))] == [*texts[:4], "'" + texts[4], *texts[5:]]
    cli("predict", "model", file, "-o", "out.xlsx")
    assert CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0).to_python()[5][1] == texts[4]


def test_short_scripts(cli, linear, tiny_encoder):
    linear(CASES / "short-scripts.csv")
    assert [answer(text).path for text in "茶锯"] == [("饮料", "茶"), ("工具", "锯")]
    run = cli("train", CASES / "short-scripts.csv", "-o", "net", "--model", "bhcn", "--set", f"encoder={tiny_encoder}")
    assert "paraphrase-multilingual-MiniLM" in run.err


def test_unseen_labels_count_as_wrong(cli, linear):
    linear(CASES / "inner-node.csv")
    run = cli("evaluate", "model", CASES / "unseen-label.test.csv", "--json")
    assert (run.json["rows"], run.json["path_accuracy"]) == (4, 0.5)
    assert run.json["unknown_labels"] == {"Food > Chocolate": 1, "Garden > Watering": 1}
    assert "Garden > Watering" in run.err


def test_spelled_two_ways(linear):
    run = linear(CASES / "spelled-two-ways.csv", "--json")
    assert nodes() == {"Food", "Food > Tea", "Food > Coffee"}
    assert run.json["rows"]["fit"] == 11
    assert '"FOOD > COFFEE" as "Food > Coffee"' in run.err
    assert "line 13" in run.err


def test_siblings_that_a_taxonomy_spells_differently_stay_apart(linear):
    Path("tree.txt").write_text("Words > Polish\nWords > polish\n")
    rows = [("text", "label"), ("warsaw", "Words > Polish"), ("wax", "Words > polish")]
    linear(write_csv(Path("rows.csv"), rows), "--taxonomy", "tree.txt")
    assert [answer(text).path[1] for text in ("warsaw", "wax")] == ["Polish", "polish"]


@pytest.mark.parametrize(("name", "rows", "count"), [("excel-europe.csv", 8, 3), ("inch-marks.tsv", 3, 4)])
def test_files_as_spreadsheets_save_them(cli, name, rows, count):
    figures = cli("check", CASES / name, "--json").json
    assert (figures["rows"], figures["nodes"]) == (rows, count)


def test_inch_marks_are_kept(cli, linear):
    linear(CASES / "inch-marks.tsv")
    records = cli("predict", "model", CASES / "inch-marks.tsv", "--format", "jsonl").records
    assert [record["text"] for record in records] == ['12" hand saw', '14" bow saw', "green tea bags"]


def test_windows_1252(linear):
    error = linear(CASES / "windows-1252.csv", status=2).err
    assert "line 6" in error and "--encoding" in error
    linear(CASES / "windows-1252.csv", "--encoding", "cp1252")
    assert "Food > Café" in nodes()


def test_stray_quote(linear):
    assert "line 2:" in linear(CASES / "stray-quote.csv", status=2).err


def test_bare_names(cli, linear):
    file = CASES / "bare-names.jsonl"
    assert linear(file, "--text", "token", "--taxonomy", CASES / "bare-names.taxonomy", "--json").json["multi_path"]
    assert len(nodes()) == 5
    records = cli("predict", "model", file, "--format", "jsonl").records
    assert [one["path"] for one in records[2]["predicted"]] == [["Sport", "Tennis"]]
    assert sorted(one["path"] for one in records[3]["predicted"]) == [["Science", "Physics"], ["Sport", "Tennis"]]


def test_bare_name_that_fits_several_nodes(linear):
    Path("tree.txt").write_text("Science > Physics\nScience > Biology\nSport > Tennis\nGames > Tennis\n")
    error = linear(CASES / "bare-names.jsonl", "--text", "token", "--taxonomy", "tree.txt", status=2).err
    assert "line 3" in error and "Sport > Tennis" in error and "Games > Tennis" in error


def test_cycle(cli):
    assert "a, c, b" in cli("taxonomy", CASES / "cycle.csv", status=2).err
