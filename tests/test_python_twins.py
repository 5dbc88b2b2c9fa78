"""Each command has a function of the same name, which takes Python's objects and gives the same result."""

import ast
import re
from pathlib import Path

import pandas as pd
import pytest
from samples import ROOT, noisy_shop, read_csv

import branchwise


@pytest.fixture
def frame(cli):
    rows = pd.DataFrame(dict(zip(("title", "category"), noisy_shop(600), strict=True))).assign(sku=range(600))
    rows.to_csv("rows.csv", index=False)
    return rows


FLAGS, COLUMNS = ["--text", "title", "--label", "category"], {"text_columns": "title", "label_columns": "category"}


def test_train_and_evaluate_take_a_file_a_frame_or_lists(cli, linear, frame):
    linear("rows.csv", *FLAGS)
    expected = cli("evaluate", "model", "rows.csv", "--json").json
    for data in (["rows.csv"], [frame], [frame.to_dict("records")], [frame.title, frame.category]):
        assert branchwise.train(*data, model="linear", **COLUMNS).evaluate(*data) == expected


def test_check(cli, frame):
    printed, result = cli("check", "rows.csv", *FLAGS, "--json").json, branchwise.check(frame, **COLUMNS)
    assert printed["levels"] == result["levels"] and result["rows"] == 600
    [in_file], [in_frame] = (
        [one for one in it["findings"] if one["kind"] == "inner_labels"] for it in (printed, result)
    )
    assert in_frame["lines"] == frame.index[frame.category == "Food"].tolist() == [n - 2 for n in in_file["lines"]]
    assert "--inner-labels partial" in in_file["remedy"] and 'inner_labels="partial"' in in_frame["remedy"]


def test_calibrate_and_export(cli, frame):
    model = branchwise.train(*noisy_shop(200, seed=1), model="linear", output="model")
    cli("calibrate", "model", "rows.csv", *FLAGS, "-o", "calibrated")
    calibrated, texts = branchwise.calibrate(model, frame.title, frame.category), noisy_shop(50, seed=2)[0]
    assert calibrated.predict(texts, max_error=0.1) == branchwise.load("calibrated").predict(texts, max_error=0.1)
    assert calibrated.proof_rows > 200 and model.proof_rows == 0
    for check, rows in ((texts, 50), (noisy_shop(30, seed=3), 30)):
        assert branchwise.export(calibrated, check=check).manifest["export"]["rows"] == rows


def test_audit(cli, frame):
    cli("audit", "rows.csv", *FLAGS, "-o", "audit.csv")
    records = branchwise.audit(frame, **COLUMNS)
    assert [(str(row["sku"]), row["suggested"]) for row in records] == [
        (row["sku"], row["suggested"]) for row in read_csv(Path("audit.csv"))
    ]
    assert [row["text"] for row in branchwise.audit(frame.title, frame.category)] == [row["title"] for row in records]


def test_migrate(cli):
    Path("new.txt").write_text("Food > Infusions\nTools > Saws\n")
    mapping = [{"old": "Food > Tea", "new": "Food > Infusions"}]
    assert branchwise.migrate(
        ["oolong", "saw"], ["Food > Tea", "Tools > Saws"], mapping=mapping, taxonomy="new.txt"
    ) == [
        {"text": "oolong", "label": "Food > Infusions", "migration": "moved"},
        {"text": "saw", "label": "Tools > Saws", "migration": "same"},
    ]


def test_tune(cli, frame):
    study = branchwise.tune(frame, model="linear", output="tuned", trials=2, **COLUMNS)
    printed = cli("tune", "rows.csv", *FLAGS, "-o", "other", "--model", "linear", "--trials", 2, "--json").json
    assert study["trials"] == printed["trials"] and len(study["trials"]) == 2
    assert branchwise.load("tuned").manifest["tuning"]["trial"] == study["best_trial"]


@pytest.mark.parametrize(
    ("arguments", "flags", "in_python", "on_command_line"),
    [
        ({"output": "model"}, [], "overwrite=True", "--overwrite"),
        ({"label_columns": "categroy"}, ["--label", "categroy", "--overwrite"], 'label_columns "cat', '--label "cat'),
        ({"inner_labels": "half"}, ["--inner-labels", "half", "--overwrite"], "inner_labels can", "--inner-labels can"),
    ],
)
def test_an_error_names_the_argument_in_python_and_the_flag_on_the_command_line(
    linear, frame, arguments, flags, in_python, on_command_line
):
    linear("rows.csv", *FLAGS)
    assert on_command_line in linear("rows.csv", *FLAGS, *flags, status=2).err
    with pytest.raises(branchwise.InputError, match=in_python) as raised:
        branchwise.train("rows.csv", model="linear", **COLUMNS | arguments)
    assert "--" not in str(raised.value)


def test_no_message_that_python_can_raise_has_a_flag_written_into_it():
    source = ROOT / "src" / "branchwise"
    reached_only_by_commands = ("cli/", "serving/", "curation/review/", "prediction/file_", "prediction/ray_engine")
    others = ("prediction/output_rows", "io/writers/destination", "support/option_names", "training/identity")
    for file in source.rglob("*.py"):
        if not file.relative_to(source).as_posix().startswith((*reached_only_by_commands, *others)):
            nodes = list(ast.walk(ast.parse(file.read_text())))
            docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
            texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and id(node) not in docstrings]
            assert [text for text in texts if re.search(r"--[a-z]{2}", text)] == [], file
