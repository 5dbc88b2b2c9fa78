import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch
from samples import shop, shop_file

import branchwise
from branchwise.models.bhcn.network import Bhcn

TEXTS = shop(20, seed=5)[0]
# 4 steps of 33 rows divide unevenly, and the last of an epoch has one row, so one process has none.
SETTINGS = {"epochs": 2, "dropout": 0, "token_dropout": 0.2, "train_minibatch_size": 33, "node_names": False}

SCRIPT = """
import json, os, sys
import branchwise
from branchwise.cli.app import main

rank, given = os.environ["RANK"], json.load(open("given.json"))
for model, settings in given["settings"].items():
    trained = branchwise.train(*given["rows"], valid=given["valid"], model=model, settings=settings, device="cpu")
    trained.save(f"{model}-{rank}")
    json.dump(trained.predict_proba(given["texts"]).tolist(), open(f"{model}-{rank}.json", "w"))
sys.argv[1:] = ["train", given["file"], "-o", "blend", "--device", "cpu", "--json", *given["options"]]
main()
"""


def weights(model):
    [scorer] = model._bundle.members.values()
    return scorer.network.state_dict()


def assert_same_training(model, expected):
    # Adam turns rounding noise into whole steps where the true gradient is zero, as it is for the keys' biases.
    gaps = torch.cat([(weight - weights(expected)[name]).abs().flatten() for name, weight in weights(model).items()])
    assert (gaps < 1e-4).float().mean() > 0.99
    np.testing.assert_allclose(model.predict_proba(TEXTS), expected.predict_proba(TEXTS), atol=2e-3)
    [found], [wanted] = (one.manifest["history"].values() for one in (model, expected))
    for epoch, other in zip(found["epochs"], wanted["epochs"], strict=True):
        assert epoch | {"rows_per_second": 0} == pytest.approx(other | {"rows_per_second": 0}, rel=2e-3)


@pytest.fixture(scope="module")
def given(tiny):
    settings = {"bhcn": tiny["bhcn"] | SETTINGS | {"head_epochs": 3}, "hidilated": tiny["hidilated"] | SETTINGS}
    return {"rows": shop(100), "valid": shop(31, seed=1), "settings": settings, "texts": TEXTS}


def alone(given, model, **more):
    settings = given["settings"][model] | more
    return branchwise.train(*given["rows"], valid=given["valid"], model=model, settings=settings, device="cpu")


def test_two_processes_reach_the_weights_of_one(given, tiny_encoder, tmp_path):
    options = ["--set", f"encoder={tiny_encoder}", "--set", "epochs=1", "--set", "head_epochs=1"]
    command = {"file": str(shop_file(tmp_path / "rows.csv", 120)), "options": options}
    (tmp_path / "given.json").write_text(json.dumps(given | command))
    (tmp_path / "script.py").write_text(SCRIPT)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    printed = subprocess.check_output([sys.executable, *launcher, "script.py"], cwd=tmp_path, env=environment)
    for model in given["settings"]:
        assert_same_training(branchwise.load(tmp_path / f"{model}-0", device="cpu"), alone(given, model))
        assert (tmp_path / f"{model}-0.json").read_text() == (tmp_path / f"{model}-1.json").read_text()
        assert not (tmp_path / f"{model}-1").exists()
    assert [one["model"] for one in json.loads(printed)["tried"]] == ["linear", "prototypes", "bhcn"]


@pytest.mark.parametrize("model", ["bhcn", "hidilated"])
def test_accumulated_gradients_reach_the_same_weights(given, model):
    assert_same_training(alone(given, model, micro_batch_size=7), alone(given, model))


def test_running_out_of_memory_names_the_setting_that_mends_it(given, monkeypatch):
    forward = Bhcn.forward

    def greedy(self, ids, mask):
        if self.training and len(ids) > 16:
            torch.empty(1 << 60, dtype=torch.uint8)
        return forward(self, ids, mask)

    monkeypatch.setattr(Bhcn, "forward", greedy)
    with pytest.raises(branchwise.InputError, match='"micro_batch_size": 16'):
        alone(given, "bhcn")
    assert alone(given, "bhcn", micro_batch_size=16).manifest["held_out"]
