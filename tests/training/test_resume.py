import os
import random
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import ROOT, as_options, shop, shop_file

import branchwise
from branchwise.models.linear.scorer import LinearScorer
from branchwise.training import saved_run
from branchwise.training.networks.stepper import Stepper

TEXTS = shop(20, seed=5)[0]
RANDOM = {"epochs": 3, "token_dropout": 0.2, "dropout": 0.2, "train_minibatch_size": 32}

# Imports once, then forks a run for each line of input: "N arguments". The run kills itself at its Nth moment, which
# is a step, a half-written file, or a rename. Progress is saved after every step.
KILLED_RUNS = """
import os, shlex, signal, sys
import torch._dynamo, transformers.models.distilbert.modeling_distilbert
from branchwise.cli.app import main
from branchwise.training import pipeline, saved_run
from branchwise.training.networks import loop
from branchwise.training.networks.stepper import Stepper

def deadly(work, before=lambda *_: None):
    def moment(*arguments):
        global left
        left -= 1
        if not left:
            before(*arguments)
            os.kill(os.getpid(), signal.SIGKILL)
        return work(*arguments)
    return moment

saved_run._SECONDS_BETWEEN_SAVES = 0
saved_run.save_file = deadly(saved_run.save_file, lambda _, path, __: path.write_bytes(b"half"))
Stepper.step, os.replace, os.rename = deadly(Stepper.step), deadly(os.replace), deadly(os.rename)
for line in sys.stdin:
    left, *sys.argv[1:] = shlex.split(line)
    left = int(left)
    if not os.fork():
        sys.stdout = sys.stderr
        main()
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def probabilities(folder):
    return branchwise.load(folder, device="cpu").predict_proba(TEXTS)


def options(tiny, model):
    own = tiny[model] | RANDOM | ({"head_epochs": 2} if model == "bhcn" else {})
    return ["train", "rows.csv", "--model", model, "--device", "cpu", *as_options(own)]


@pytest.fixture
def interrupt_at(monkeypatch):
    """Presses Ctrl-C during a step, and gives the list of the steps that were taken."""
    taken, step, before = [], Stepper.step, signal.signal(signal.SIGINT, signal.default_int_handler)

    def arm(number):
        def noted(self, *arguments):
            taken.append(arguments[1])
            if len(taken) == number:
                signal.raise_signal(signal.SIGINT)
            return step(self, *arguments)

        monkeypatch.setattr(Stepper, "step", noted)
        return taken

    yield arm
    signal.signal(signal.SIGINT, before)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_runs_killed_at_random_moments_end_as_an_unbroken_one(tiny, tmp_path):
    shop_file(tmp_path / "rows.csv", 130)
    rng, pipes = random.Random(0), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen([sys.executable, "-c", KILLED_RUNS], cwd=tmp_path, env=environment, **pipes) as runs:

        def status(moment, *arguments):
            print(moment, *arguments, file=runs.stdin, flush=True)
            return int(runs.stdout.readline())

        for model in ("bhcn", "hidilated"):
            assert status(0, *options(tiny, model), "-o", f"{model}-whole") == 0
            statuses = [None]
            while statuses[-1] != 0:
                statuses.append(status(rng.randint(1, 16), *options(tiny, model), "-o", model, "--resume"))
                assert statuses[-1] in {0, -signal.SIGKILL} and len(statuses) < 30
            assert statuses.count(-signal.SIGKILL) >= 4 and not (tmp_path / f"{model}.progress").exists()
            np.testing.assert_array_equal(probabilities(tmp_path / model), probabilities(tmp_path / f"{model}-whole"))


def test_ctrl_c_saves_and_no_step_is_taken_twice(cli, tiny, interrupt_at):
    shop_file(Path("rows.csv"), 130)
    command, taken = [*options(tiny, "hidilated"), "-o", "model"], interrupt_at(6)
    assert "--resume" in cli(*command, status=130).err and len(taken) == 6
    assert "--resume to go on" in cli(*command, status=2).err
    cli(*command, "--resume")
    resumed = taken.copy()
    cli(*options(tiny, "hidilated"), "-o", "whole")
    assert taken == resumed * 2
    np.testing.assert_array_equal(probabilities("model"), probabilities("whole"))
    assert "already finished" in cli(*command, "--resume").err


def test_another_run_is_refused_with_the_difference(cli, tiny, interrupt_at):
    shop_file(Path("rows.csv"), 130)
    command = [*options(tiny, "hidilated"), "-o", "model", "--resume"]
    interrupt_at(2)
    cli(*command, status=130)
    assert "hidilated.epochs was 3 and is now 4" in cli(*command, "--set", "epochs=4", status=2).err
    assert "--seed was 0 and is now 1" in cli(*command, "--seed", 1, status=2).err
    shop_file(Path("rows.csv"), 130, seed=1)
    assert "the texts differ" in cli(*command, status=2).err
    shop_file(Path("rows.csv"), 130)
    assert "Going on" in cli(*command, "--set", "micro_batch_size=8").err


def test_auto_keeps_its_finished_members(tiny, interrupt_at, monkeypatch, tmp_path):
    settings = {"encoder": tiny["bhcn"]["encoder"], "epochs": 2, "head_epochs": 1}
    whole = branchwise.train(*shop(120), settings=settings, device="cpu")
    interrupt_at(3)
    with pytest.raises(KeyboardInterrupt):
        branchwise.train(*shop(120), settings=settings, device="cpu", resume=tmp_path / "progress")
    monkeypatch.setattr(LinearScorer, "create", None)
    resumed = branchwise.train(*shop(120), settings=settings, device="cpu", resume=tmp_path / "progress")
    np.testing.assert_array_equal(resumed.predict_proba(TEXTS), whole.predict_proba(TEXTS))
    assert not (tmp_path / "progress").exists()


@pytest.mark.parametrize("model", ["linear", "bhcn", "hidilated"])
def test_a_full_disk_leaves_the_earlier_model_whole(cli, tiny, model):
    shop_file(Path("rows.csv"), 130)
    command = ["train", "rows.csv", "--model", model] if model == "linear" else options(tiny, model)
    cli(*command, "-o", "model")
    before, limits = probabilities("model"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, limits[1]))
    try:
        run = cli(*command, "-o", "model", "--overwrite", "--seed", 1, status=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Progress was not saved" in run.err and "error: Cannot write model" in run.err
    np.testing.assert_array_equal(probabilities("model"), before)


def test_a_save_falls_due_only_where_progress_is_kept(monkeypatch, tmp_path):
    """Otherwise the processes that keep none would have their leader save after every step."""
    monkeypatch.setattr(saved_run, "_SECONDS_BETWEEN_SAVES", -1)
    assert [saved_run.SavedRun(folder).due for folder in (tmp_path, None)] == [True, False]


def test_a_folder_of_the_users_is_never_taken_for_progress(cli, linear):
    Path("model.progress").mkdir()
    Path("model.progress/notes.txt").write_text("mine")
    assert "holds something else" in linear(shop_file(Path("rows.csv")), "--overwrite", status=2).err


@pytest.mark.parametrize("form", range(1, saved_run.FORMAT_VERSION + 1))
def test_stored_progress_goes_on(cli, form):
    stored = ROOT / "tests" / "stored" / f"progress-{form}"
    shutil.copytree(stored, ".", dirs_exist_ok=True)
    run = cli("train", "rows.csv", "-o", "model", "--model", "hidilated", "--config", "settings.json", "--resume")
    assert "Going on" in run.err and "Epoch 1 of" not in run.err
    assert cli("evaluate", "model", "rows.csv", "--json").json["path_accuracy"] > 0.8
