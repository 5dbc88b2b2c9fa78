import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from samples import read_csv, write_csv

import branchwise

OLD = """1 - Men
11 - Men > Shoes
2 - Women
21 - Women > Shoes
211 - Women > Shoes > Ballet flats
3 - Pantry
31 - Pantry > Oolong
32 - Pantry > Q7
"""
NEW = """a1 - Women
a2 - Women > Shoes
b1 - Men
b2 - Men > Shoes
c1 - Pantry
c2 - Pantry > Tea
c3 - Pantry > Coffee
c4 - Pantry > Bread
"""


@pytest.fixture(autouse=True)
def trees(cli, monkeypatch, knowing_encoder):
    monkeypatch.setattr("branchwise.encoders.language.ENGLISH_ENCODER", knowing_encoder)
    monkeypatch.setattr("branchwise.encoders.encoder.read_pooling", lambda _: "mean")
    Path("old.txt").write_text(OLD)
    Path("new.txt").write_text(NEW)


@pytest.mark.parametrize("encoder", [True, False])
def test_parents_tell_namesakes_apart_and_a_dropped_level_goes_to_its_parent(cli, monkeypatch, encoder):
    if not encoder:
        monkeypatch.setattr("branchwise.encoders.language.ENGLISH_ENCODER", "no-such/encoder")
    cli("map", "old.txt", "new.txt", "-o", "map.csv", "--top-k", 2)
    rows = read_csv(Path("map.csv"))
    assert list(rows[0]) == [
        "old",
        "new",
        "confidence",
        "old_path",
        "new_path",
        "alternative_2",
        "alternative_2_path",
        "confidence_2",
    ]
    assert {row["old"]: row["new"] for row in rows}.items() >= {"1": "b1", "11": "b2", "21": "a2", "211": "a2"}.items()
    confidences = [float(row["confidence"]) for row in rows]
    assert len(rows) == 8 and confidences == sorted(confidences)


def test_the_rows_under_a_node_say_what_its_name_does_not():
    def match(**options):
        return {row["old"]: row["new"] for row in branchwise.map_taxonomies("old.txt", "new.txt", **options)}["32"]

    assert match() == "c1" and match(examples=(["espresso", "latte", "sencha", "bagel"], [32, 32, 31, 3])) == "c3"


def test_a_description_decides_between_unrelated_names():
    old = write_csv(Path("a.csv"), [("name", "description"), ("71", "The best espresso."), ("72", "The best hacksaw.")])
    new = write_csv(
        Path("b.csv"), [("name", "description"), ("3", "Our jigsaw."), ("4", "Our latte."), ("5", "Our loaf.")]
    )
    assert {row["old"]: row["new"] for row in branchwise.map_taxonomies(old, new)} == {"71": "4", "72": "3"}


def test_a_person_reviews_the_mapping_and_migrate_takes_the_result(cli):
    cli("map", "old.txt", "new.txt", "-o", "map.csv")
    first = read_csv(Path("map.csv"))[0]
    command = [sys.executable, "-m", "branchwise", "review", "new.txt", "map.csv", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))
            with httpx.Client(base_url=address, trust_env=False) as web:
                row, taxonomy = web.get("/state").json()["row"], web.get("/taxonomy").json()
                ids = [code for _, code in taxonomy["nodes"]]
                assert row["text"] == first["old_path"]
                assert [ids[choice["node"]] for choice in row["choices"]] == [
                    first[key] for key in ("new", "alternative_2", "alternative_3")
                ]
                web.post(
                    "/decide", json={"row": row["number"], "nodes": [ids.index("c4")], "edition": taxonomy["edition"]}
                )
        finally:
            process.kill()
    cli("review", "new.txt", "map.csv", "--export", "checked.csv")
    checked, *others = read_csv(Path("checked.csv"))
    assert checked == first | {"new": "c4", "new_path": "Pantry > Bread", "confidence": "1", "decided_by": "person"}
    assert others == [row | {"decided_by": "model"} for row in read_csv(Path("map.csv"))[1:]]
    rows = write_csv(Path("rows.csv"), [("text", "label"), ("x", first["old"]), ("y", "11")])
    cli("migrate", rows, "--mapping", "checked.csv", "--taxonomy", "new.txt", "-o", "moved.csv")
    assert [row["label"] for row in read_csv(Path("moved.csv"))] == ["c4", "b2"]


def test_examples_of_the_wrong_taxonomy_are_refused(cli):
    rows = write_csv(Path("rows.csv"), [("text", "label"), ("tea", "c2")])
    assert "in the old taxonomy" in cli("map", "old.txt", "new.txt", "-o", "map.csv", "--examples", rows, status=2).err
