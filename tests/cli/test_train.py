import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from samples import shop, shop_file, write_csv

import branchwise


@pytest.fixture
def rows(tmp_path):
    return shop_file(tmp_path / "rows.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label", "lable"], 'Did you mean --label "label"'),
        (["--model", "tree"], "auto, linear, bag"),
        (["--set", "epoch=3"], "Did you mean epochs?"),
        (["--set", "dropout=1.5"], 'dropout cannot be "1.5"'),
        (["--set", "encoder_lr=nan"], "encoder_lr"),
        (["--set", "epochs"], "epochs=VALUE"),
        (["--set", "encoder=no-such/encoder"], "--model linear"),
        (["--config", "rows.csv"], "not JSON"),
        (["--config", "absent.toml"], "Cannot read absent.toml"),
        (["--valid", "absent.csv"], "absent.csv does not exist"),
        (["--time-limit", "soon"], "90s, 15m or 2h"),
        (["--device", "abacus"], "cpu, cuda, mps"),
        (["--inner-labels", "some"], "final or partial"),
        (["--encoding", "runes"], "no --encoding"),
        (["-o", "rows.csv/model"], "Cannot write"),
        (["-o", "rows.csv", "--overwrite"], "is not a model"),
    ],
)
def test_a_mistake_exits_2_with_its_remedy_and_writes_nothing(cli, rows, options, message):
    run = cli("train", rows, "-o", "model", *options, status=2)
    assert message in run.err and "Epoch" not in run.err
    assert list(rows.parent.iterdir()) == [rows]


def test_set_overrides_the_config_file(linear, rows):
    Path("settings.json").write_text(json.dumps({"c": 2, "epochs": 2}))
    settings = linear(rows, "--config", "settings.json", "--set", "c=3", "--json").json["members"][0]["settings"]
    assert (settings["c"], settings["epochs"]) == (3, 2)


def test_a_model_remembers_its_columns_and_separators(cli, linear):
    rows = [(*text.split(" ", 1), label.replace(" > ", "/"), text) for text, label in zip(*shop(200), strict=True)]
    write_csv(Path("rows.csv"), [("Brand", "Title", "Kind", "Maker"), *rows])
    linear("rows.csv", "--text", "title", "--text", "brand", "--label", "kind", "--path-sep", "/", "--group", "maker")
    write_csv(Path("new.csv"), [("kind", "title", "brand"), ("Tools/Saws", "the", "hacksaw")])
    assert cli("evaluate", "model", "new.csv", "--json").json["path_accuracy"] == 1
    assert cli("predict", "model", "new.csv", "--format", "jsonl").records[0]["text"] == "the | hacksaw"


def test_the_command_and_the_library_train_the_same_model(cli, linear, rows):
    texts, labels = shop(200)
    linear(rows, "--seed", "5")
    model = branchwise.train(texts, labels, model="linear", seed=5)
    assert cli("evaluate", "model", rows, "--json").json == model.evaluate(texts, labels)
    assert branchwise.load("model").predict(texts) == model.predict(texts)


def test_with_valid_every_row_of_the_data_trains(linear, rows):
    held_out = write_csv(Path("valid.csv"), [("text", "label"), ("a saw", "Tools > Saws"), ("a loaf", "Food > Bread")])
    assert linear(rows, "--valid", held_out, "--json").json["rows"] == {"fit": 200, "choose": 2, "promise": 0}


def test_messages_cannot_steer_the_terminal(linear):
    write_csv(Path("rows.csv"), [("text", "\x1b[2Jkind"), ("a", "b")])
    assert "\\u001b[2Jkind" in linear("rows.csv", status=2).err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_only_its_progress(rows, tiny_encoder, stop):
    endless = [f"--set={setting}" for setting in (f"encoder={tiny_encoder}", "epochs=99999", "patience=99999")]
    command = [sys.executable, "-m", "branchwise", "train", rows, "-o", rows.parent / "model", "--model=bhcn", *endless]
    # A test run that was started in the background ignores SIGINT, and so would its children.
    listen = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        assert any(line.startswith("Epoch 1") for line in process.stderr)
        process.send_signal(stop)
        said = process.stderr.read()
    assert process.returncode == 130 and "--resume" in said and "Traceback" not in said
    assert set(rows.parent.iterdir()) == {rows, rows.parent / "model.progress"}


def test_only_networks_import_torch(rows):
    script = """
import sys
from branchwise.cli.app import app
for command in ("--help", "train --help", "check rows.csv", "train rows.csv -o m --model linear", "predict m rows.csv"):
    assert not app(command.split(), standalone_mode=False)
sys.exit(", ".join({"torch", "transformers"} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=rows.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
