import logging
import random

import numpy as np
import pytest
from samples import noisy_shop, shop

import branchwise
from branchwise.data.corpus import Corpus
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy
from branchwise.models.prototypes.scorer import PrototypeScorer
from branchwise.models.prototypes.settings import Settings
from branchwise.models.scorer import FitContext


@pytest.mark.parametrize("multi_path", [False, True])
def test_every_row_trains_and_the_interval_covers_the_accuracy_on_new_rows(tiny, multi_path):
    covered, gaps = [], []
    for seed in range(40):
        model = branchwise.train(*noisy_shop(80, multi_path=multi_path, seed=seed), settings=tiny["prototypes"])
        manifest, figures = model.manifest, model.evaluate(*noisy_shop(1000, multi_path=multi_path, seed=9))
        assert manifest["rows"]["fit"] == manifest["held_out"]["rows"] == 80 and manifest["calibrated"]
        assert [member["model"] for member in manifest["tried"]] == ["linear", "prototypes"]
        intervals = {name: manifest["held_out"][f"{name}_interval"] for name in ("path_accuracy", "micro_f1")}
        covered += [low < figures[name] < high < low + 0.35 for name, (low, high) in intervals.items()]
        gaps.append(figures.get("calibration_error", 0))
    assert np.mean(covered) >= 4 / 5 and np.mean(gaps) < 0.1


def test_under_thirty_rows_the_model_says_that_it_is_not_calibrated(tiny):
    few, enough = (branchwise.train(*shop(rows), settings=tiny["prototypes"]).manifest for rows in (29, 30))
    assert (few["calibrated"], few["held_out"], enough["calibrated"]) == (False, None, True)


def test_an_encoder_that_knows_nothing_is_dropped(tiny_encoder, caplog):
    rng, words = random.Random(0), {"Getränke": "茶咖酒奶", "Werkzeug": "锯钻锤钳", "Obst": "梨桃橙莓"}
    labels = rng.choices(list(words), k=60)
    texts = [f"{rng.choice(words[label])} {rng.getrandbits(20)}" for label in labels]
    model = branchwise.train(texts, labels, settings={"encoder": tiny_encoder})
    assert [member["model"] for member in model.manifest["members"]] == ["linear"]


def test_a_class_known_only_from_one_row_does_not_count_as_learned(tiny):
    """Its name would give the row away, but a new row of such a class has no node to go to."""
    texts, labels = shop(40)
    rare = [f"zq{number}" for number in range(40)]
    manifest = branchwise.train(texts + rare, labels + rare, settings=tiny["prototypes"]).manifest
    assert 0.3 < manifest["held_out"]["path_accuracy"] <= 0.5 and manifest["held_out"]["unknown_labels"] == {}


def test_the_prototypes_score_a_fold_as_if_they_had_been_fitted_without_it(tiny):
    texts, written = noisy_shop(40)
    labels = [(tuple(label.split(" > ")),) for label in written]
    corpus = Corpus(texts, labels, LabelSpace.from_labels(Taxonomy.from_paths(path for (path,) in labels), labels))

    def fit(rows, folds=()):
        context = FitContext(rows, corpus.subset([]), device="cpu", folds=folds)
        (scorer := PrototypeScorer.create(Settings(**tiny["prototypes"]), context)).stages(context)
        return scorer, context

    scorer, context = fit(corpus, np.split(np.arange(40), 4))
    expected = fit(corpus.subset(range(10, 40)))[0].scores(texts[:10])
    np.testing.assert_allclose(scorer.score_out_of_fold(context)[:10], expected, atol=0.01)


@pytest.mark.parametrize("name", ["prototypes", "bhcn", "hidilated"])
def test_every_member_with_an_encoder_warns_of_a_language_that_it_does_not_know(tiny, name, caplog):
    settings = tiny[name] | ({} if name == "prototypes" else {"epochs": 1})
    german = ["grüner Tee aus Japan", "eine Handsäge für Holz"], ["Tea", "Tools"]
    for rows, warned in ((shop(20), False), (german, True)):
        with caplog.at_level(logging.WARNING):
            branchwise.train(*rows, model=name, settings=settings)
        assert ("does not seem to know the language" in caplog.text) == warned
