from pathlib import Path

import pandas as pd
import pytest
from samples import published, read_csv, write_csv

OLD = [("1", "", "Food"), ("11", "1", "Drinks"), ("12", "1", "Bread"), ("13", "1", "Rolls"), ("14", "1", "Snuff")]
NEW = [("1", "", "Food"), ("12", "1", "Bakery"), ("15", "1", "Tea"), ("16", "1", "Coffee"), ("17", "1", "Tea towels")]
SHARED = [("2", "", "Tools"), ("021", "2", "Saws")]
MAPPING = [("old", "new"), ("11", "15"), ("11", "16"), ("12", "12"), ("13", "12"), ("14", ""), ("", "17")]
TEXTS = ["ground coffee", "tea towels and tea", "loaf", "bun", "tin", "hacksaw", "mystery", ""]
CODES = ["11", "11", "12", "13", "14", "021", "", "13"]


@pytest.fixture
def migrate(cli):
    for name, nodes in {"old.csv": OLD, "new.csv": NEW}.items():
        write_csv(Path(name), [("id", "parent", "name"), *nodes, *SHARED])

    def run(rows, *options, mapping=MAPPING, **expected):
        write_csv(Path("rows.csv"), rows), write_csv(Path("map.csv"), mapping)
        command = "migrate", "rows.csv", "--mapping", "map.csv", "--taxonomy", "new.csv", "-o", "out.csv"
        return cli(*command, *options, **expected)

    return run


def found(*columns):
    return [tuple(row[column] for column in columns) for row in read_csv(Path("out.csv"))]


def test_ids_move_and_rows_keep_their_order_and_columns(migrate):
    run = migrate([("sku", "text", "label"), *zip(range(8), TEXTS, CODES, strict=True)])
    assert found("sku", "text") == [(str(row), text) for row, text in enumerate(TEXTS)]
    assert found("label", "migration") == [
        *[("16", "guessed"), ("15", "guessed"), ("12", "same"), ("12", "moved")],
        *[("14", "unmapped"), ("021", "same"), ("", ""), ("12", "moved")],
    ]
    assert [line[:19].split()[-1] for line in run.out.splitlines()] == ["2", "2", "2", "1", "1"] and '"14"' in run.err


def test_paths_stay_paths(migrate):
    rows = [
        ("text", "label"),
        ("loaf", "food>bread"),
        ("saw", "Tools > Saws"),
        ("coffee", "Food > Drinks | Tools > Saws"),
    ]
    assert "--old-taxonomy" in migrate(rows, status=2).err
    migrate(rows, "--old-taxonomy", "old.csv")
    expected = [("Food > Bakery", "moved"), ("Tools > Saws", "same"), ("Food > Coffee | Tools > Saws", "guessed")]
    assert found("label", "migration") == expected


def test_a_column_per_level(migrate):
    rows = [("text", "a", "b", "migration"), ("bun", "Food", "Rolls", "by air")]
    migrate(rows, "--old-taxonomy", "old.csv", "--label", "a", "--label", "b")
    assert found("a", "b", "migration", "branchwise_migration") == [("Food", "Bakery", "by air", "moved")]


def test_parquet_keeps_its_other_types(cli, migrate):
    migrate([("text", "label"), ("bun", "13")])
    pd.DataFrame({"text": ["bun", "loaf"], "label": [13, 12], "price": [1.5, 2.0]}).to_parquet("rows.parquet")
    cli("migrate", "rows.parquet", "--mapping", "map.csv", "--taxonomy", "new.csv", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet").values.tolist() == [["bun", "12", 1.5, "moved"], ["loaf", "12", 2.0, "same"]]


def test_a_node_that_the_new_taxonomy_lacks_names_its_line_and_no_input_is_replaced(migrate):
    rows = [("text", "label"), ("bun", "13")]
    assert 'map.csv, line 8: "99"' in migrate(rows, mapping=[*MAPPING, ("13", "99")], status=2).err
    for name in ("rows.csv", "map.csv", "new.csv"):
        assert "is the input" in migrate(rows, "-o", name, "--overwrite", status=2).err
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("label", ["code", "label"])
def test_naics_moves_to_2017_by_the_census_workbook(cli, label):
    data, revision = published("data/naics"), published("data/naics-revision")
    options = [
        "--mapping",
        revision / "2017_to_2012_NAICS.xlsx",
        "--old",
        "2012 NAICS Code",
        "--new",
        "2017 NAICS Code",
    ]
    options += ["--taxonomy", revision / "taxonomy-2017.csv", "--label", label]
    options += ["--old-taxonomy", data / "taxonomy.csv"] * (label == "label")
    cli("migrate", data / "train.csv", "-o", "out.csv", *options)
    before, after, successors = read_csv(data / "train.csv"), read_csv(Path("out.csv")), {}
    written = {row["code"]: row[label] for row in read_csv(revision / "test-2017.csv")}
    for row in read_csv(revision / "2012-to-2017.csv"):
        successors.setdefault(row["old"], set()).add(row["new"])
    assert len(after) == 15_370 and sum(row["migration"] == "guessed" for row in after) == 58
    for old, new in zip(before, after, strict=True):
        own = successors[old["code"]]
        assert new["text"] == old["text"] and (new["migration"] == "guessed") == (len(own) > 1)
        assert new[label] in {written.get(code, code) for code in own} or (label == "label" and own - written.keys())
