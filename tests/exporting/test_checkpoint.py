import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from samples import ROOT, shop
from transformers import AutoModel, AutoTokenizer

import branchwise

TEXTS = ["green tea", "the large old hacksaw", "x"]
KEYS = {"config", "hierarchy", "encoder_state_dict", "classifier_state_dict", "optimizer_state_dict"}


@pytest.fixture
def ktt(tiny_encoder):
    """Children in no order, one class whose parent is unknown, and one top class without children."""
    torch.manual_seed(1)
    sizes, head = [3, 4, 5], {}
    for level, (above, size) in enumerate(zip([0, *sizes], sizes, strict=False)):
        head |= {
            f"fc_layers.{level}.weight": torch.randn(size, above + 32),
            f"fc_layers.{level}.bias": torch.randn(size),
        }
    hierarchy = {
        "classes": [*"BAC", *"qprs", *"zyxwv"],
        "level_sizes": sizes,
        "level_offsets": [0, 3, 7, 12],
        "parent_of": [[0, 1, 2], [1, 0, 1, -1], [2, 0, 1, 0, 3]],
        "M": None,
        "R": torch.zeros(5, 12, dtype=torch.bool),
    }
    return {
        "config": {"hidden_nonlinear": "tanh", "dropout": 0.3, "max_len": 64, "epoch": 5, "device": "cuda"},
        "hierarchy": hierarchy,
        "encoder_state_dict": AutoModel.from_pretrained(tiny_encoder).state_dict(),
        "classifier_state_dict": head,
        "optimizer": {},
    }


@pytest.fixture
def imported(cli, tiny_encoder):
    def run(checkpoint, **expected):
        torch.save(checkpoint, "ktt.pt")
        return cli("import", "ktt.pt", "-o", "model", "--encoder", tiny_encoder, **expected)

    return run


@torch.no_grad()
def by_the_equations(checkpoint, tokenizer_folder, phi, pooled=lambda states: states[:, 0]):
    encoder, head = AutoModel.from_pretrained(tokenizer_folder).eval(), checkpoint["classifier_state_dict"]
    encoder.load_state_dict(checkpoint["encoder_state_dict"])
    tokenizer, levels = AutoTokenizer.from_pretrained(tokenizer_folder), []
    x = torch.cat([pooled(encoder(torch.tensor([tokenizer.encode(text)]))[0]) for text in TEXTS])
    inputs = x
    for level in range(len(head) // 2):
        z = inputs @ head[f"fc_layers.{level}.weight"].T + head[f"fc_layers.{level}.bias"]
        levels.append(z.log_softmax(dim=1))
        inputs = torch.cat([F.layer_norm(phi(z), z.shape[1:]), x], dim=1)
    return levels


def node_scores(model):
    scores = model._bundle.members["bhcn"].scores(TEXTS)
    return {"".join(node.path): column for node, column in zip(model._bundle.space.tree, scores.T, strict=True)}


def test_a_ktt_checkpoint_gives_the_scores_of_its_equations(cli, ktt, imported, tiny_encoder):
    run = imported(ktt)
    assert "not calibrated" in run.err and '"s", "v"' in run.err
    top, middle, last = (level.T for level in by_the_equations(ktt, tiny_encoder, torch.tanh))
    expected = {"B": top[0], "A": top[1], "C": 3 * top[2], "Aq": middle[0], "Bp": middle[1], "Ar": middle[2]}
    expected |= {"Arz": last[0], "Aqy": last[1], "Bpx": last[2], "Aqw": last[3]}
    found = node_scores(branchwise.load("model"))
    assert found.keys() == expected.keys()
    for name, scores in expected.items():
        np.testing.assert_allclose(found[name], scores, atol=1e-3)
    Path("new.txt").write_text("tea\n")
    assert (
        "not calibrated" in cli("predict", "model", "new.txt").err
        and "not calibrated" in Path("model/README.md").read_text()
    )
    assert "branchwise calibrate" in cli("predict", "model", "new.txt", "--max-error", 0.05, status=2).err
    cli("export", "model", "-o", "again.pt", "--to", "checkpoint")
    torch.testing.assert_close(torch.load("again.pt")["classifier_state_dict"], ktt["classifier_state_dict"])


def test_an_imported_model_can_be_trained_on(ktt, imported):
    imported(ktt)
    later = branchwise.train(["tea", "saw"], ["A > q > y", "B > p > new"], start_from="model", settings={"epochs": 1})
    assert len(later.taxonomy) == 11


def test_export_then_import_changes_no_score(cli, tiny, tiny_encoder):
    settings = tiny["bhcn"] | {"epochs": 4, "keep_optimizer": True}
    model = branchwise.train(*shop(200), model="bhcn", settings=settings)
    model.save("model")
    assert "empty" not in cli("export", "model", "-o", "out.pt", "--to", "checkpoint").err
    back, written = branchwise.from_checkpoint("out.pt"), torch.load("out.pt", weights_only=True)
    assert list(back.taxonomy) == list(model.taxonomy) and written.keys() == KEYS
    np.testing.assert_array_equal(back.predict_proba(TEXTS), model.predict_proba(TEXTS))
    top = by_the_equations(written, tiny_encoder, torch.relu, lambda states: states.mean(dim=1))
    classes = written["hierarchy"]["classes"]
    found = top[2][:, classes.index("Tea") - written["hierarchy"]["level_offsets"][2]]
    np.testing.assert_allclose(found, node_scores(model)["FoodDrinksTea"], atol=1e-3)
    assert classes.count("") == 7  # Food and Gift cards twice each; Bread, Saws and Drills once
    back.save("back")
    cli("export", "back", "-o", "again.pt", "--to", "checkpoint")
    torch.testing.assert_close(*(one["optimizer_state_dict"]["state"] for one in (torch.load("again.pt"), written)))


def test_the_optimiser_state_is_the_real_one(cli, tiny, tiny_encoder):
    """After one step, Adam has moved each weight against the sign of its first moment."""
    settings = tiny["bhcn"] | {"epochs": 1, "head_epochs": 0, "train_minibatch_size": 99, "weight_decay": 0}
    for name, more in {"moved": {"keep_optimizer": True}, "still": {"classifier_lr": 1e-30}}.items():
        branchwise.train(*shop(40), model="bhcn", settings=settings | more).save(name)
        run = cli("export", name, "-o", f"{name}.pt", "--to", "checkpoint")
    moved, still = torch.load("moved.pt"), torch.load("still.pt")
    assert "keep_optimizer=true" in run.err and still["optimizer_state_dict"] == {}
    head = [torch.nn.Parameter(one) for one in moved["classifier_state_dict"].values()]
    optimizer = torch.optim.Adam([{"params": AutoModel.from_pretrained(tiny_encoder).parameters()}, {"params": head}])
    optimizer.load_state_dict(moved["optimizer_state_dict"])
    for weight, before in zip(head, still["classifier_state_dict"].values(), strict=True):
        moment = optimizer.state[weight]["exp_avg"]
        clear = moment.abs() > 1e-7
        assert clear.any() and torch.equal((before - weight).sign()[clear], moment.sign()[clear])


def test_a_stored_checkpoint_gives_the_answers_it_gave():
    stored = ROOT / "tests" / "stored"
    then = json.loads((stored / "format-1" / "bhcn.json").read_text())
    found = branchwise.from_checkpoint(stored / "checkpoint-1.pt").predict_proba(then["texts"])
    np.testing.assert_allclose(found, then["probabilities"], atol=1e-3)


def test_pickled_objects_are_refused_unopened(ktt, imported):
    class Runs:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    assert "pickled Python objects" in imported(ktt | {"optimizer": Runs()}, status=2).err
    assert not Path("ran").exists() and not Path("model").exists()


@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        (None, "hierarchy", None),
        (None, "optimizer", None),
        ("hierarchy", "parent_of", None),
        ("hierarchy", "parent_of", [[0, 1, 2], [1, 0, 1, 3], [2, 0, 1, 0, 3]]),
        ("hierarchy", "level_sizes", [3, 4, 6]),
        ("hierarchy", "classes", [*"BBC", *"qprs", *"zyxwv"]),
        ("config", "hidden_nonlinear", "gelu"),
        ("classifier_state_dict", "fc_layers.1.bias", None),
        ("classifier_state_dict", "fc_layers.2.weight", torch.zeros(5, 32)),
        ("classifier_state_dict", "fc_layers.3.weight", torch.zeros(5, 32)),
        ("encoder_state_dict", "transformer.layer.1.ffn.lin1.bias", torch.zeros(3)),
    ],
)
def test_a_missing_key_or_a_wrong_shape_is_named(ktt, imported, part, key, value):
    changed = ktt[part] if part else ktt
    changed.pop(key) if value is None else changed.update({key: value})
    assert key in imported(ktt, status=2).err


@pytest.mark.parametrize("content", [b"", b"text,label\n", b"PK\x03\x04cut"])
def test_what_is_no_checkpoint_is_refused(cli, content):
    Path("odd.pt").write_bytes(content)
    assert "odd.pt" in cli("import", "odd.pt", "-o", "model", status=2).err


def test_other_models_do_not_export_this_way(cli):
    model = ROOT / "tests" / "stored" / "format-1" / "linear"
    assert "this one is linear" in cli("export", model, "-o", "out.pt", "--to", "checkpoint", status=2).err
