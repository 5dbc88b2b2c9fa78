"""What every model does, on single-path and on multi-path labels."""

import shutil

import numpy as np
import pytest
from samples import WORDS, shop

import branchwise
from branchwise.data.corpus import Corpus
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy
from branchwise.models.neural.scorer import Batch
from branchwise.models.registry import MODELS, model_entry
from branchwise.models.scorer import FitContext
from branchwise.models.settings import NetworkSettings

NETWORKS = [name for name in MODELS if issubclass(model_entry(name).settings_class(), NetworkSettings)]


@pytest.fixture(scope="module", params=[False, True], ids=["single-path", "multi-path"])
def multi_path(request):
    return request.param


@pytest.fixture(scope="module", params=MODELS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model(name, multi_path, tiny):
    return branchwise.train(*shop(400, multi_path=multi_path), model=name, settings=tiny[name], device="cpu")


def test_learns(model, multi_path):
    assert model.multi_path == multi_path
    assert model.evaluate(*shop(100, multi_path=multi_path, seed=1))["micro_f1"] > 0.9


def test_a_moved_folder_gives_the_same_probabilities(model, tmp_path):
    model.save(tmp_path / "first")
    shutil.move(tmp_path / "first", tmp_path / "second")
    texts, _ = shop(20, seed=2)
    loaded = branchwise.load(tmp_path / "second", device="cpu")
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    assert {file.suffix for file in tmp_path.rglob("*.*")} == {".json", ".safetensors", ".md"}


def test_padding_and_neighbours_change_no_score(model):
    texts = ["tea", "x", "茶", "the large old hacksaw " * 9, "our bagel"]
    [scorer] = model._bundle.members.values()
    np.testing.assert_allclose(scorer.scores(texts), np.vstack([scorer.scores([text]) for text in texts]), atol=2e-4)


def test_the_seed_decides_the_model(name, multi_path, tiny):
    texts, labels = shop(120, multi_path=multi_path)
    options = {"model": name, "settings": tiny[name] | ({"epochs": 1} if name in NETWORKS else {}), "device": "cpu"}
    first, again, other = (branchwise.train(texts, labels, seed=s, **options).predict_proba(texts) for s in (3, 3, 4))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_partial_labels_teach_their_levels_and_are_never_an_answer(name, multi_path, tiny):
    texts, labels = shop(1000, multi_path=multi_path)
    cut = [" | ".join(path.split(" > ")[0] for path in label.split(" | ")) for label in labels]
    mixed = [short if row % 3 else label for row, (label, short) in enumerate(zip(labels, cut, strict=True))]
    settings = tiny[name] | ({"epochs": 8} if name == "bhcn" else {})
    model = branchwise.train(texts, mixed, model=name, settings=settings, inner_labels="partial")
    ends = {" > ".join(one.path) for answer in model.predict(texts) for one in answer.predicted}
    assert ends >= set(WORDS) - {"Food"} and (multi_path or "Food" not in ends)
    assert model.evaluate(texts, labels)["path_accuracy"] > 0.7  # the top level alone would give about a half
    assert model.evaluate(texts, cut)["micro_f1"] > 0.9


@pytest.mark.parametrize("network", NETWORKS)
def test_every_trained_parameter_gets_a_gradient(network, multi_path, tiny):
    texts, written = shop(30, multi_path=multi_path)
    labels = [tuple(tuple(path.split(" > ")) for path in label.split(" | ")) for label in written]
    space = LabelSpace.from_labels(Taxonomy.from_paths(path for label in labels for path in label), labels)
    rows = Corpus(texts, labels, space)
    scorer = (
        model_entry(network)
        .scorer_class()
        .create(model_entry(network).settings_class()(**tiny[network]), FitContext(rows, rows, device="cpu"))
    )
    *_, stage = scorer.stages(FitContext(rows, rows))
    sum(stage.losses(Batch(np.arange(30))).values()).backward()
    trained = {name: one for name, one in stage.module.named_parameters() if one.requires_grad}
    assert [name for name, one in trained.items() if one.grad is None or not one.grad.any()] == []
    assert {id(one) for _, group in stage.rates.values() for one in group} == set(map(id, trained.values()))
