import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from samples import read_csv, shop_file, write_csv

import branchwise
from branchwise.decisions.replies import PredictOptions
from branchwise.prediction.predict import predict_stream

ADDED = ["predicted", "predicted_id", "confidence", "status"]
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", "{=1}", "<r><t>x</t></r>", "http://example.org"]


@pytest.fixture
def new(linear):
    """A file to predict, beside a model whose taxonomy has ids."""
    Path("tree.txt").write_text("1 - Food\n12 - Food > Tea\n13 - Food > Coffee\n2 - Tools\n")
    rows = [("text", "label"), ("green tea", "12"), ("ground coffee", "13"), ("hand saw", "2")]
    linear(write_csv(Path("rows.csv"), rows), "--taxonomy", "tree.txt")
    return write_csv(Path("new.csv"), [("sku", "text"), ("007", "tea"), ("008", ""), ("009", "saw")])


def read_table(path):
    if path.suffix == ".parquet":
        return pd.read_parquet(path).astype(object).fillna("").to_dict("records")
    if path.suffix == ".xlsx":
        header, *rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
        return [dict(zip(header, row, strict=True)) for row in rows]
    return read_csv(path, delimiter="\t" if path.suffix == ".tsv" else ",")


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.parquet", "out.xlsx"])
def test_tables_keep_the_inputs_columns_and_add_the_answers(cli, new, name):
    cli("predict", "model", new, "-o", name, "--top-k", "2")
    tea, empty, saw = read_table(Path(name))
    assert list(tea) == ["sku", "text", *ADDED, "alternative_2", "alternative_2_id", "confidence_2"]
    assert [tea[column] for column in ("sku", "predicted", "predicted_id")] == ["007", "Food > Tea", "12"]
    assert float(tea["confidence"]) == branchwise.load("model").predict(["tea"])[0].confidence
    assert [cell for cell in empty.values() if cell] == ["008", "empty"]
    assert (saw["predicted"], saw["status"]) == ("Tools", "complete")


def test_json_lines_hold_the_librarys_answers(cli, new):
    answers = branchwise.load("model").predict(["tea", "", "saw"], top_k=3)
    records = cli("predict", "model", new, "--format", "jsonl", "--top-k", "3").records
    assert records == [{"sku": f"00{7 + row}"} | answer.to_dict() for row, answer in enumerate(answers)]
    assert records[0]["predicted"] == [{"path": ["Food", "Tea"], "id": "12", "confidence": answers[0].confidence}]


def test_several_paths_share_a_cell(cli, linear):
    linear(shop_file(Path("rows.csv"), multi_path=True))
    cli("predict", "model", write_csv(Path("new.csv"), [["text"], ["the red saw bagel"]]), "-o", "out.csv")
    [row] = read_csv(Path("out.csv"))
    assert sorted(row["predicted"].split(" | ")) == ["Food > Bread", "Tools > Saws"]
    assert [0.5 < float(one) <= 1 for one in row["confidence"].split(" | ")] == [True, True]


def test_added_names_never_replace_the_inputs_own(cli, new):
    write_csv(new, [("text", "Status"), ("tea", "open")])
    run = cli("predict", "model", new)
    assert run.out.splitlines()[0].split(",") == ["text", "Status", *(f"branchwise_{name}" for name in ADDED)]
    assert '"status"' in run.err
    [record] = cli("predict", "model", new, "--format", "jsonl", "--prefix", "my_").records
    assert (record["Status"], record["my_status"]) == ("open", "complete")


def test_parquet_columns_keep_their_types(cli, new):
    frame = pd.DataFrame({"text": ["tea"], "count": [3], "day": pd.to_datetime(["2024-01-02"]), "tags": [["a", "b"]]})
    frame.to_parquet("new.parquet")
    cli("predict", "model", "new.parquet", "-o", "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet")[list(frame)], pd.read_parquet("new.parquet"))


def test_text_never_becomes_a_formula(cli, new):
    write_csv(new, [("text", "=header"), *((text, "-1.5") for text in FORMULAS)])
    cli("predict", "model", new, "-o", "out.xlsx")
    assert [row["text"] for row in read_table(Path("out.xlsx"))] == FORMULAS
    sheet = zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")
    assert not re.search(rb"<f[ >]", sheet) and b"hyperlink" not in sheet
    assert "apostrophe before 6 cells" in cli("predict", "model", new, "-o", "out.csv").err
    guarded = [f"'{text}" for text in FORMULAS[:5]] + FORMULAS[5:]
    assert [(row["text"], row["'=header"]) for row in read_csv(Path("out.csv"))] == [(text, "-1.5") for text in guarded]


def test_line_ends_inside_a_text_stay_inside_its_row(cli, new):
    texts = ["a\rb", "a\r\nb", "a\u2028b", "a\x85b"]
    write_csv(new, [["text"], *([text] for text in texts)])
    cli("predict", "model", new, "-o", "out.csv")
    assert [row["text"] for row in read_csv(Path("out.csv"))] == texts
    assert [record["text"] for record in cli("predict", "model", new, "--format", "jsonl").records] == texts


@pytest.mark.parametrize(
    "given", ["tea, loose\nsaw\n", 'text,sku\n"tea, loose",1\nsaw,2\n', '{"text": "tea, loose"}\n{"text": "saw"}\n']
)
def test_standard_input(new, given):
    command = [sys.executable, "-m", "branchwise", "predict", "model", "--format", "jsonl"]
    records = map(json.loads, subprocess.check_output(command, input=given, text=True).splitlines())
    assert [(record["text"], record["predicted"][0]["id"]) for record in records] == [
        ("tea, loose", "12"),
        ("saw", "2"),
    ]


def test_rows_are_answered_before_the_input_ends(new):
    texts = iter(["tea"] * 100_000)
    _, first = next(predict_stream(branchwise.load("model")._bundle, texts, str, PredictOptions()))
    assert first.answer.id == "12" and len(list(texts)) > 95_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "rows.csv"], "--overwrite"),
        (["-o", "new.csv", "--overwrite"], "is the input"),
        (["-o", "out.docx"], ".parquet"),
        (["-o", "out.csv", "--format", "jsonl"], "disagree"),
        (["-o", "rows.csv/out.csv"], "Cannot write"),
        (["--text", "title"], "Its columns are: sku, text"),
        (["--top-k", "0"], "--top-k"),
    ],
)
def test_a_mistake_exits_2_and_changes_no_file(cli, new, options, message):
    before = {file: file.read_bytes() for file in Path().glob("*.*")}
    assert message in cli("predict", "model", new, *options, status=2).err
    assert {file: file.read_bytes() for file in Path().glob("*.*")} == before


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet", "out.xlsx"])
def test_a_late_fault_leaves_the_earlier_output_whole(cli, new, name):
    new.write_text("text,sku\n" + "tea,1\n" * 3000 + "tea,1,2\n")
    Path(name).write_text("earlier")
    assert "line 3002" in cli("predict", "model", new, "-o", name, "--overwrite", status=2).err
    assert Path(name).read_text() == "earlier" and not list(Path().glob(".*"))


def test_a_text_too_long_for_a_workbook_is_refused_and_not_cut(cli, new):
    write_csv(new, [["text"], ["tea " * 9000]])
    assert "32,767" in cli("predict", "model", new, "-o", "out.xlsx", status=2).err
