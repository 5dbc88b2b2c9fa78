import json
import subprocess
import sys
from pathlib import Path

import pytest
from samples import noisy_shop, published, shop_file, write_csv

import branchwise


def saved(name, texts, labels):
    return write_csv(Path(name), [("text", "label"), *zip(texts, labels, strict=True)])


@pytest.fixture(scope="module", params=[False, True], ids=["single", "multi"])
def model(request, tmp_path_factory):
    texts, labels = noisy_shop(4500, multi_path=request.param)
    trained = branchwise.train(texts[:500], labels[:500], model="linear", valid=(texts[500:], labels[500:]))
    trained.save(folder := tmp_path_factory.mktemp("model"))
    return folder, trained, noisy_shop(1500, multi_path=request.param, seed=1)


def test_complete_and_partial_answers_each_keep_the_rate(cli, model):
    folder, trained, rows = model
    figures = cli("evaluate", folder, saved("new.csv", *rows), "--max-error", 0.03, "--json").json
    assert figures == trained.evaluate(*rows, max_error=0.03)
    error = "node_error" if trained.multi_path else "error"
    assert figures["complete_share"] > 0.5 and figures[f"complete_{error}"] < 0.04
    assert figures["partial_share"] > 0.05 and figures[f"partial_{error}"] < 0.05
    assert figures["unsure_share"] > 0 and trained.evaluate(*rows)["path_accuracy"] < 0.85


def test_evaluate_agrees_with_the_independent_scorer(cli, model):
    folder, _, rows = model
    cli("predict", folder, saved("new.csv", *rows), "--max-error", 0.03, "-o", "out.jsonl")
    theirs = json.loads(subprocess.check_output([sys.executable, published("tools/score.py"), "new.csv", "out.jsonl"]))
    ours = cli("evaluate", folder, "new.csv", "--max-error", 0.03, "--json").json
    for name in ("path_accuracy", "micro_f1", "complete_share", "complete_error", "partial_share", "partial_error"):
        assert 100 * ours[name] == pytest.approx(theirs[name], abs=0.006)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--max-error", "5"], "0.05 is 5%"),
        (["--max-error", "nan"], "0.05 is 5%"),
        (["--max-error", "0.0001"], "takes 43,819"),
        (["--max-error", "0.05", "--under", "label"], "cannot go with --under"),
    ],
)
def test_a_promise_that_cannot_be_made_is_refused(cli, model, options, message):
    assert message in cli("predict", model[0], shop_file(Path("new.csv")), *options, status=2).err


def test_no_held_out_text_is_stored(model):
    assert not any(b"004499" in file.read_bytes() for file in model[0].rglob("*") if file.is_file())


def test_calibrate_gives_a_small_model_its_promise(cli, linear):
    linear(saved("rows.csv", *noisy_shop(300)))
    test = saved("test.csv", *noisy_shop(1000, seed=2))
    assert "branchwise calibrate" in cli("predict", "model", test, "--max-error", 0.05, status=2).err
    assert "trained on these rows" in cli("calibrate", "model", "rows.csv", "-o", "new", status=2).err
    assert "needs 100 rows" in cli("calibrate", "model", shop_file(Path("few.csv"), 20), "-o", "new", status=2).err
    cli("calibrate", "model", saved("more.csv", *noisy_shop(1000, seed=1)), "-o", "model", "--overwrite")
    figures = cli("evaluate", "model", test, "--max-error", 0.05, "--json").json
    assert figures["complete_share"] > 0.5 and figures["complete_error"] < 0.06


def test_calibrate_follows_rows_that_differ(cli, linear):
    linear(shop_file(Path("rows.csv"), 500))
    texts, labels = noisy_shop(1000, seed=1)
    labels[::3] = ["Never > Seen"] * len(labels[::3])
    run = cli("calibrate", "model", saved("more.csv", texts, labels), "-o", "new")
    assert "count as wrong" in run.err
    run = cli("evaluate", "new", "more.csv", "--max-error", 0.05, "--json")
    assert run.json["complete_share"] == 0 and "none will be complete" in run.err


def test_a_group_counts_once(cli, linear):
    linear(shop_file(Path("rows.csv")))
    rows = [(*row, number // 20) for number, row in enumerate(zip(*noisy_shop(1000), strict=True))]
    write_csv(Path("more.csv"), [("text", "label", "maker"), *rows])
    cli("calibrate", "model", "more.csv", "-o", "new", "--group", "maker")
    calibrated = branchwise.load("new")
    assert calibrated.proof_rows == 1000 / 20
