import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import as_options, noisy_shop, published, write_csv

import branchwise
from branchwise.data.corpus import Corpus
from branchwise.data.splitting import split_positions
from branchwise.models.registry import MODELS
from branchwise.training.tuning import search


@pytest.fixture
def tune(cli):
    write_csv(Path("rows.csv"), [("text", "label"), *zip(*noisy_shop(150), strict=True)])
    return lambda *options, **expected: cli("tune", "rows.csv", "-o", "model", *options, **expected)


def space_file(**settings):
    ranges, modes = ({name: entry[part] for name, entry in settings.items()} for part in (1, 0))
    Path("space.json").write_text(json.dumps({"range": ranges, "mode": modes}))
    return "--space", "space.json"


def different(trials):
    return len({json.dumps(trial["settings"]) for trial in trials})


def test_the_published_space_is_kept_to(tune, tiny_encoder):
    file = published("design/db-bhcn-tuning.json")
    quick = as_options({"encoder": tiny_encoder, "epochs": 1, "head_epochs": 0})
    trials = tune("--model", "bhcn", "--space", file, "--trials", 8, "--json", *quick).json["trials"]
    space = json.loads(file.read_text())["db_bhcn"]
    for settings in (trial["settings"] for trial in trials):
        for name, allowed in space["range"].items():
            assert settings[name] == allowed if space["mode"][name] == "fixed" else min(allowed) <= settings[name]
            assert space["mode"][name] == "fixed" or settings[name] <= max(allowed)
        assert (settings["max_len"], settings["train_minibatch_size"]) == (64, 16)
    assert different(trials) == 8


@pytest.mark.parametrize("model", MODELS)
def test_the_saved_config_reproduces_the_best_trial(cli, tune, tiny, model):
    quick = tiny[model] | {"bhcn": {"epochs": 2, "head_epochs": 1}, "hidilated": {"epochs": 2}}.get(model, {})
    found = tune("--model", model, "--trials", 3, "--json", *as_options(quick)).json
    lowest = min(trial["choose_loss"] for trial in found["trials"])
    assert found["trials"][found["best_trial"]]["choose_loss"] == lowest
    again = cli("train", "rows.csv", "-o", "again", "--model", model, "--config", found["config"], "--json").json
    assert again["choose_loss"] == lowest
    np.testing.assert_array_equal(*(branchwise.load(one).predict_proba(["tea"]) for one in ("model", "again")))


def test_a_continued_study_repeats_no_trial(tune):
    options = "--model", "linear", *space_file(c=("log", [0.1, 9]), prune=("fixed", 0.01))
    first = tune(*options, "--trials", 4, "--json").json["trials"]
    both = tune(*options, "--trials", 5, "--json").json["trials"]
    assert both[:4] == first and different(both) == 9
    assert all(0.1 <= one["settings"]["c"] <= 9 and one["settings"]["prune"] == 0.01 for one in both)
    table = tune(*options, "--trials", 0).out
    assert len(table.splitlines()) == 10 and table.count("best") == 1
    assert "already holds a model" in tune(*options, "--seed", 1, status=2).err


def test_a_small_space_is_tried_once_through(tune):
    options = "--model", "linear", *space_file(char_ngrams=("choice", [True, False]), epochs=("uniform", [2, 4]))
    tune(*options, "--trials", 2)
    run = tune(*options, "--trials", 20, "--json")
    assert len(run.json["trials"]) == different(run.json["trials"]) == 6 and "Every combination" in run.err


def test_poor_trials_are_pruned_and_failed_ones_end_nothing(tune, tiny, monkeypatch):
    rates = iter([3e-3, 4e-3, 5e-3, 1e30, 1e-9, 4e-3])
    monkeypatch.setattr(
        search.Search, "_sample_settings", lambda *_: dict.fromkeys(("lr", "embedding_lr"), next(rates))
    )
    quick = as_options(tiny["hidilated"] | {"epochs": 4})
    trials = tune("--model", "hidilated", "--trials", 6, "--json", *quick).json["trials"]
    assert [one["state"] for one in trials[2:5]] == ["complete", "failed", "pruned"] and len(trials) == 6
    assert "not finite" in trials[3]["error"]


def test_promise_rows_never_choose_a_trial(cli):
    texts, labels = noisy_shop(700, seed=1)
    write_csv(Path("rows.csv"), [("text", "label"), *zip(*noisy_shop(150), strict=True)])
    found = []
    for name in ("right", "wrong"):
        write_csv(Path("valid.csv"), [("text", "label"), *zip(texts, labels, strict=True)])
        cli("tune", "rows.csv", "--valid", "valid.csv", "-o", name, "--model", "linear", "--trials", 2)
        found.append(branchwise.load(name))
        for row in np.flatnonzero(split_positions(Corpus(texts), 0) < 0.5):
            labels[row] = "Gift cards"
    assert found[0].manifest["choose_loss"] == found[1].manifest["choose_loss"]
    right, wrong = (model._bundle.control.evidence.wrong_paths.mean() for model in found)
    assert right + 0.15 < wrong


def test_two_workers_share_one_study(tune):
    options = "--model", "linear", "--storage", "sqlite:///study.db"
    command = [sys.executable, "-m", "branchwise", "tune", "rows.csv", "-o", "model", *options, "--trials", "5"]
    workers = [subprocess.Popen(command) for _ in range(2)]
    assert [worker.wait() for worker in workers] == [0, 0]
    found = tune(*options, "--trials", 0, "-o", "elsewhere", "--json").json
    assert [one["state"] for one in found["trials"]] == ["complete"] * 10 and different(found["trials"]) == 10
    best = found["trials"][found["best_trial"]]["choose_loss"]
    assert [branchwise.load(one).manifest["choose_loss"] for one in ("model", "elsewhere")] == [pytest.approx(best)] * 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cost": ("uniform", [1, 2])}, 'no setting "cost"'),
        ({"c": ("uniform", [1, 2]), "cost": ("fixed", 1)}, 'no setting "cost"'),
        ({"c": ("uniform", [2, 1])}, "reversed"),
        ({"c": ("uniform", [-1, 1])}, "c cannot be"),
        ({"prune": ("log", [0, 1])}, "above 0"),
        ({"c": ("normal", [1, 2])}, "Choose one of: uniform"),
        ({"c": ("uniform", 1)}, "[lowest, highest]"),
        ({"char_ngrams": ("uniform", [False, True])}, "mode choice"),
        ({"c": ("fixed", 1)}, "nothing to search"),
    ],
)
def test_a_wrong_space_fails_before_the_first_trial(tune, settings, message):
    assert message in tune("--model", "linear", *space_file(**settings), status=2).err
    assert not Path("model.study").exists()


def test_a_wrong_storage_is_named_without_its_password(tune):
    run = tune("--model", "linear", "--storage", "nosuchdriver://me:secret@127.0.0.1/db", status=2)
    assert "--storage" in run.err and "secret" not in run.err
    assert "holds something else" in tune("--model", "linear", "--storage", "rows.csv", status=2).err
