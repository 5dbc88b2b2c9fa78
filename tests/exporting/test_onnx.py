import json
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from samples import ROOT, noisy_shop, shop, shop_file, write_csv

import branchwise
from branchwise.data.corpus import Corpus
from branchwise.exporting import onnx_model
from branchwise.models.neural.onnx import OnnxScorer

TEXTS = [*shop(70, seed=9)[0], "x", "茶", "the large old hacksaw " * 150]
NO_TORCH = """
import sys
import branchwise, branchwise.serving.app
from branchwise.cli.app import app
branchwise.load("out").predict(["oolong"])
app(["predict", "out", "rows.csv"], standalone_mode=False)
app(["evaluate", "out", "rows.csv"], standalone_mode=False)
sys.exit(", ".join({"torch", "transformers", "onnx", "sklearn", "optuna", "plotly", "pyarrow"} & set(sys.modules)) or 0)
"""


@pytest.fixture(scope="module")
def models(tiny, tmp_path_factory):
    """A single-path blend of DB-BHCN and the linear model, and a multi-path HiDilated. Each is traced only once."""
    folder, graphs, trace = tmp_path_factory.mktemp("models"), {}, onnx_model.trace_graph
    rows, valid = noisy_shop(300), noisy_shop(500, seed=1)
    settings = {f"bhcn.{key}": value for key, value in (tiny["bhcn"] | {"epochs": 3, "head_epochs": 10}).items()}

    def remembered(name, scorer):
        return deepcopy(graphs.get(name) or graphs.setdefault(name, trace(name, scorer)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(onnx_model, "trace_graph", remembered)
        patch.setattr("branchwise.decisions.blending._WORTH_KEEPING", -1)
        blend = branchwise.train(*rows, valid=valid, settings=settings)
        blend._bundle.decider.weights[1] += 0.3  # so that the network has a say, however little it has learned
        blend.save(folder / "blend")
        own = tiny["hidilated"] | {"epochs": 6}
        branchwise.train(*shop(300, multi_path=True), model="hidilated", settings=own).save(folder / "hidilated")
        yield folder


@pytest.mark.parametrize("name", ["blend", "hidilated"])
def test_an_export_agrees_with_the_original_and_needs_no_torch(cli, models, name):
    printed = cli("export", models / name, "-o", "out").out
    assert "100.0% of the answers are the same" in printed and "size" in printed and "rows/s" in printed
    original, exported = branchwise.load(models / name), branchwise.load("out")
    assert [one.get("runtime") for one in exported.manifest["members"]] == [None, "onnx"][name != "blend" :]
    np.testing.assert_allclose(exported.predict_proba(TEXTS), original.predict_proba(TEXTS), atol=1e-4, rtol=0)
    shop_file(Path("rows.csv"), 20)
    assert "path accuracy" in subprocess.check_output([sys.executable, "-c", NO_TORCH], text=True)
    assert str(ROOT).encode() not in next(Path("out").rglob("*.onnx")).read_bytes()


@pytest.mark.parametrize("name", ["blend", "hidilated"])
def test_int8_is_smaller_and_close_and_ignores_a_rows_neighbours(cli, models, name):
    figures = cli("export", models / name, "-o", "out", "--int8", "--json").json
    original, small = branchwise.load(models / name), branchwise.load("out")
    together = small.predict_proba(TEXTS)
    assert figures["bytes"][1] < figures["bytes"][0]
    assert 1e-6 < np.abs(together - original.predict_proba(TEXTS)).mean() < 0.01
    alone = np.vstack([small.predict_proba([text]) for text in TEXTS])
    assert np.median(np.abs(together - alone).max(axis=1)) < 1e-5  # rounding can tip a value to the next step


def test_after_int8_the_promise_is_proved_again_or_withdrawn(cli, models):
    new = write_csv(Path("new.csv"), [("text", "label"), *zip(*noisy_shop(400, seed=2), strict=True)])
    old = write_csv(Path("old.csv"), [("text", "label"), *zip(*noisy_shop(300), strict=True)][:200])
    bare = write_csv(Path("bare.csv"), [("text",), *zip(TEXTS)])
    export = "export", models / "blend", "-o", "out", "--overwrite", "--json"
    for check in ([], ["--check", bare], ["--check", old]):
        assert "withdrawn" in cli(*export, "--int8", *check).err
        assert "branchwise calibrate" in cli("predict", "out", new, "--max-error", 0.1, status=2).err
    figures = cli(*export, "--int8", "--check", new).json
    scored = [cli("evaluate", one, new, "--json").json["path_accuracy"] for one in (models / "blend", "out")]
    assert figures["promise_rows"] == 400 and figures["path_accuracy"] == scored
    assert cli("evaluate", "out", new, "--max-error", 0.1, "--json").json["complete_share"] > 0.3
    assert cli(*export).json["promise_rows"] == branchwise.load(models / "blend").proof_rows


def test_a_graph_that_is_wrong_at_another_length_is_not_written(cli, models, monkeypatch):
    scores = OnnxScorer.batch_scores
    monkeypatch.setattr(OnnxScorer, "batch_scores", lambda own, ids, mask: scores(own, ids[:, :11], mask[:, :11]))
    assert "scores differ" in cli("export", models / "blend", "-o", "out", status=2).err
    assert not Path("out").exists()


def test_prototypes_export_on_several_paths(tiny):
    parts = branchwise.train(*shop(60, multi_path=True), model="prototypes", settings=tiny["prototypes"])._bundle
    exported = replace(parts, members=onnx_model.export_to_onnx(parts, False, Corpus([])).members)
    np.testing.assert_allclose(
        *(branchwise.Classifier(one).predict_proba(TEXTS) for one in (parts, exported)), atol=1e-4
    )


def test_a_stored_export_answers_as_it_did_and_cannot_be_trained(cli):
    stored = ROOT / "tests" / "stored" / "format-1"
    then = json.loads((stored / "onnx.json").read_text())
    found = branchwise.load(stored / "onnx").predict_proba(then["texts"])
    np.testing.assert_allclose(found, then["probabilities"], atol=0.01)
    assert "already exported" in cli("export", stored / "onnx", "-o", "out", status=2).err
    rows = shop_file(Path("rows.csv"))
    assert "cannot be trained" in cli("train", rows, "-o", "out", "--start-from", stored / "onnx", status=2).err
