from pathlib import Path

import numpy as np
import pytest
from samples import shop, shop_file

import branchwise
from branchwise.decisions.blending import choose_blend
from branchwise.encoders import language
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy
from branchwise.training.options import check_train_options


def test_a_bare_key_reaches_every_member_that_has_it():
    settings = check_train_options("auto", {"bhcn.epochs": 7, "epochs": 2, "c": 3}, 0, "cpu", None).settings
    assert [settings[name].epochs for name in ("bhcn", "hidilated", "linear")] == [7, 2, 2]
    assert settings["linear"].c == 3


@pytest.mark.parametrize("key", ["bhcn.c", "tree.epochs", "colour"])
def test_a_key_that_reaches_no_member_is_refused(key):
    with pytest.raises(branchwise.InputError, match="setting"):
        check_train_options("auto", {key: 1}, 0, "cpu", None)


@pytest.mark.parametrize("multi_path", [False, True])
def test_the_blend_keeps_members_that_know_different_things(multi_path):
    rng, space = np.random.default_rng(0), LabelSpace(Taxonomy.from_paths(map(tuple, "abcd")), multi_path=multi_path)
    targets = space.targets([((name,),) for name in rng.choice(list("abcd"), 1500).tolist()])
    first, second = (2 * targets.positive.toarray() - 1 + rng.normal(size=(2, 1500, 4))).astype("f")
    assert choose_blend([first, rng.normal(size=(1500, 4)).astype("f"), second], targets)[0] == [0, 2]
    assert len(choose_blend([first, first], targets)[0]) == 1


def test_every_member_is_tried_and_the_model_reloads(cli, tiny):
    options = [f"--set={name}.{key}={value}" for name, own in tiny.items() for key, value in own.items()]
    table = cli("train", shop_file(Path("rows.csv"), 300), "-o", "model", *options).out.splitlines()
    assert [line.split()[0] for line in table[:4]] == ["model", "linear", "hidilated", "bhcn"]
    model = branchwise.load("model")
    kept = [line.split()[0] for line in table[1:4] if line.endswith("kept")]
    assert [member["model"] for member in model.manifest["members"]] == kept
    assert model.evaluate(*shop(100, seed=1))["path_accuracy"] > 0.95


def test_prototypes_are_tried_when_leaves_have_few_rows(tiny):
    settings = {"encoder": tiny["prototypes"]["encoder"], "bhcn.epochs": 1}
    few, many = (branchwise.train(*shop(rows), settings=settings).manifest for rows in (100, 300))
    assert [one["model"] for one in few["tried"]] == ["linear", "prototypes", "bhcn"]
    assert "rows per leaf" in many["skipped"]["prototypes"]


def test_the_bag_is_tried_from_a_thousand_rows(tiny):
    settings = {"encoder": tiny["bhcn"]["encoder"], "embeddings": tiny["bhcn"]["encoder"], "epochs": 1}
    few, many = (branchwise.train(*shop(rows), settings=settings).manifest for rows in (200, 1400))
    assert "1,000 training rows" in few["skipped"]["bag"]
    assert [one["model"] for one in many["tried"]] == ["linear", "bag", "hidilated", "bhcn"]


def test_without_an_encoder_it_says_so_and_delivers_the_linear_model(cli, monkeypatch):
    monkeypatch.setattr(language, "ENGLISH_ENCODER", "no-such/encoder")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", "empty")
    run = cli("train", shop_file(Path("rows.csv"), 1400), "-o", "model", "--json")
    assert "Going on without bhcn" in run.err and "no-such/encoder" in run.json["skipped"]["bhcn"]
    manifest = branchwise.load("model").manifest
    assert [member["model"] for member in manifest["members"]] == ["linear"]
    assert manifest["skipped"] == run.json["skipped"]


def test_a_short_time_limit_leaves_the_networks_out(tiny):
    model = branchwise.train(*shop(100), settings={"bhcn.encoder": tiny["bhcn"]["encoder"]}, time_limit="5s")
    assert "time limit" in model.manifest["skipped"]["bhcn"]


def test_hidilated_gets_all_the_time_when_no_epoch_of_bhcn_fits(tiny, monkeypatch):
    monkeypatch.setattr("branchwise.training.auto.seconds_to_score_a_row", lambda *_: 60)
    settings = {"encoder": tiny["bhcn"]["encoder"], "embeddings": tiny["bhcn"]["encoder"], "epochs": 1}
    manifest = branchwise.train(*shop(200), settings=settings).manifest
    assert [one["model"] for one in manifest["tried"]] == ["linear", "hidilated"]
    assert "time limit" in manifest["skipped"]["bhcn"]


@pytest.mark.parametrize(
    ("text", "multilingual"), [("the best tea", False), ("der beste Tee", True), ("лучший чай", True), ("qwzx", False)]
)
def test_the_encoder_is_the_one_whose_vocabulary_fits(tiny_encoder, monkeypatch, tmp_path, text, multilingual):
    from transformers import BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "der", "beste", "tee", "q", "##w", "##z", "##x"]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(tmp_path)
    monkeypatch.setattr(language, "ENGLISH_ENCODER", tiny_encoder)
    monkeypatch.setattr(language, "MULTILINGUAL_ENCODER", str(tmp_path))
    assert language.choose_encoder([text]) == (str(tmp_path) if multilingual else tiny_encoder)
