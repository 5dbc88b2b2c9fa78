import json
import shutil
from math import log
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from samples import ROOT, shop, shop_file

import branchwise
from branchwise.encoders.packed import run_packed
from branchwise.encoders.pretrained import read_pooling
from branchwise.labels.taxonomy import Taxonomy
from branchwise.models.bhcn.head import BranchingHead
from branchwise.models.bhcn.hierarchy import PerLevelHierarchy
from branchwise.models.bhcn.losses import hierarchical_loss, local_loss

TOP = torch.tensor([[0.8, 0.2], [0.4, 0.6]]).log()
BELOW = torch.tensor([[0.1, 0.3, 0.6], [0.5, 0.25, 0.25]]).log()
PARENTS = [torch.tensor([0, 1]), torch.tensor([0, 0, 1])]


@pytest.mark.parametrize(("name", "phi"), [("relu", lambda z: np.maximum(z, 0)), ("tanh", np.tanh)])
def test_head_follows_its_equation(name, phi):
    torch.manual_seed(0)
    head, x = BranchingHead(5, [3, 4, 6], 0.5, name).eval(), torch.randn(7, 5)
    for layer in head.fc_layers:
        torch.nn.init.normal_(layer.bias)
    inputs = x.numpy()
    for layer, found in zip(head.fc_layers, head(x), strict=True):
        z = inputs @ layer.weight.detach().numpy().T + layer.bias.detach().numpy()
        np.testing.assert_allclose(found.detach(), z, atol=1e-4)
        normed = (phi(z) - phi(z).mean(axis=1, keepdims=True)) / np.sqrt(phi(z).var(axis=1, keepdims=True) + 1e-5)
        inputs = np.hstack([x.numpy(), normed])
    assert sum(one.numel() for one in head.parameters()) == 6 * 3 + 9 * 4 + 10 * 6


def test_local_loss_weighs_the_levels():
    classes = torch.tensor([[0, 1], [0, 0]])
    expected = -(0.9 * (log(0.8) + log(0.4)) + 1.1 * (log(0.3) + log(0.5))) / 2
    assert local_loss([TOP, BELOW], classes, -0.1).item() == pytest.approx(expected)
    assert local_loss([TOP], classes[:, :1], -0.1).item() == pytest.approx(-(log(0.8) + log(0.4)) / 2)


def test_hierarchical_loss_is_surprise_at_the_answers_parent():
    # Row 1 answers class 2, under parent 1, and its true class lies log 3 / log 6 of the way up. Row 2 is right.
    expected = -(log(3) / log(6) * log(0.2) + 1 * log(0.4)) / 2
    assert hierarchical_loss([TOP, BELOW], torch.tensor([[0, 1], [0, 0]]), PARENTS).item() == pytest.approx(expected)


def test_hierarchical_weight_takes_no_gradient():
    top, below = TOP.clone().requires_grad_(), BELOW.clone().requires_grad_()
    hierarchical_loss([top, below], torch.tensor([[0, 1], [0, 0]]), PARENTS).backward()
    assert top.grad.any() and below.grad is None


def test_a_level_below_a_partial_label_adds_no_loss():
    classes = torch.tensor([[0, -1], [0, -1]])
    assert local_loss([TOP, BELOW], classes, 0).item() == pytest.approx(-(log(0.8) + log(0.4)) / 2)
    assert hierarchical_loss([TOP, BELOW], classes, PARENTS).item() == 0


def test_short_paths_continue_through_private_padding_classes():
    tree = Taxonomy.from_paths([("a", "b", "c"), ("a", "d"), ("e",)])
    hierarchy = PerLevelHierarchy.of_tree(tree)
    assert hierarchy.level_sizes == [2, 3, 3]
    classes = {path: hierarchy.encode([path])[0].tolist() for path in [("a", "b", "c"), ("a", "d"), ("e",)]}
    assert classes == {("a", "b", "c"): [0, 0, 0], ("e",): [1, 2, 1], ("a", "d"): [0, 1, 2]}
    assert [parents.tolist() for parents in hierarchy.parent_of] == [[0, 1], [0, 0, 1], [0, 2, 1]]


def small_encoder(kind):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    return transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, vocab_size=200, **sizes)).eval()


@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta", "xlm-roberta"])
@pytest.mark.parametrize("first_only", [False, True])
def test_packed_pass_equals_the_encoders_own(kind, first_only):
    encoder = small_encoder(kind)
    mask = torch.arange(9) < torch.tensor([[9], [2], [5]])
    ids = torch.randint(5, 50, mask.shape).masked_fill(~mask, encoder.config.pad_token_id)
    expected = encoder(input_ids=ids, attention_mask=mask.long()).last_hidden_state
    found = run_packed(encoder, ids, mask, first_only=first_only)
    torch.testing.assert_close(*((found[:, 0], expected[:, 0]) if first_only else (found[mask], expected[mask])))


@pytest.mark.parametrize("kind", ["electra", "mpnet", "deberta-v2"])
def test_other_encoders_train_and_load(kind, tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / kind)
    small_encoder(kind).save_pretrained(folder)
    model = branchwise.train(*shop(40), model="bhcn", settings={"encoder": str(folder), "epochs": 1}, device="cpu")
    model.save(tmp_path / "model")
    shutil.rmtree(folder)
    assert branchwise.load(tmp_path / "model", device="cpu").predict(["tea"]) == model.predict(["tea"])


def test_pooling_is_the_encoders_own(tmp_path):
    assert read_pooling(str(tmp_path)) == "cls"
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling" / "config.json").write_text(json.dumps({"pooling_mode_mean_tokens": True}))
    assert read_pooling(str(tmp_path)) == "mean"


def test_published_recipe_runs(cli, tiny_encoder):
    recipe = ["--config", ROOT / "examples" / "db-bhcn-published.toml", "--set", f"encoder={tiny_encoder}"]
    recipe += ["--model", "bhcn", "--set", "hidden_nonlinear=tanhh", "--json"]
    settings = cli("train", shop_file(Path("rows.csv"), 40), "-o", "model", *recipe).json["members"][0]["settings"]
    assert (settings["encoder_lr"], settings["head_epochs"], settings["hidden_nonlinear"]) == (3e-5, 0, "tanh")


def test_a_head_that_cannot_fit_is_refused_before_it_is_allocated():
    with pytest.raises(branchwise.InputError, match='model="hidilated"'):
        BranchingHead(768, [10**6, 10**6], 0.1, "relu")
