import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import seeds, shop

import branchwise
from branchwise.models.bhcn.scorer import BhcnScorer
from branchwise.support import schedule
from branchwise.training.networks.batching import shuffle_batches


def test_early_stopping_keeps_the_best_weights(tiny, monkeypatch):
    texts, labels = shop(200)
    losses, scores, seen = iter([0.5, 0.2, 0.3, 0.4, 0.2]), BhcnScorer.scores, []

    def noted(self, texts):
        seen.append(scores(self, ["tea"]))
        return scores(self, texts)

    monkeypatch.setattr(BhcnScorer, "scores", noted)
    monkeypatch.setattr("branchwise.decisions.single_path.SinglePathDecider.log_loss", lambda *_: next(losses))
    model = branchwise.train(texts, labels, model="bhcn", settings=tiny["bhcn"] | {"patience": 2})
    history = model.manifest["history"]["bhcn"]
    assert (len(history["epochs"]), history["best_epoch"]) == (4, 2)
    assert [np.array_equal(epoch, seen[-1]) for epoch in seen[:4]] == [False, True, False, False]


@pytest.mark.parametrize(("model", "rate"), [("bhcn", "encoder_lr"), ("hidilated", "lr")])
def test_a_loss_that_is_not_finite_names_the_setting_to_lower(tiny, model, rate):
    with pytest.raises(branchwise.InputError, match=f'not finite.*settings=."{rate}'):
        branchwise.train(*shop(100), model=model, settings=tiny[model] | {rate: 1e30})


def test_a_time_limit_cuts_the_run_and_says_so(tiny):
    settings = tiny["hidilated"] | {"epochs": 10**6, "patience": 10**6}
    model = branchwise.train(*shop(100), model="hidilated", settings=settings, time_limit="1s")
    assert model.manifest["history"]["hidilated"]["cut_by_time_limit"]


@pytest.mark.parametrize(("seconds", "steps"), [(1000, 100), (20, 20)])
def test_the_schedule_ends_by_steps_or_by_the_clock(seconds, steps):
    run, rates = schedule.Schedule(100, seconds), []
    while run.done < 1:
        rates.append(run.rate("linear"))
        run.advance(1)
    assert len(rates) == steps
    assert rates[0] < 0.2 and max(rates) > 0.85 and 0 < rates[-1] < 0.06


@pytest.mark.parametrize("model", ["bhcn", "hidilated"])
def test_networks_learn_in_bf16(tiny, model):
    trained = branchwise.train(*shop(300), model=model, settings=tiny[model] | {"precision": "bf16"})
    assert trained.evaluate(*shop(100, seed=1))["micro_f1"] > 0.9


def test_a_column_that_is_mostly_cut_off_gets_a_warning(tiny, caplog):
    rows = [{"long": "the best " * 9, "title": text} for text in ("tea", "saw")]
    with caplog.at_level(logging.WARNING):
        settings = tiny["bhcn"] | {"max_len": 20, "epochs": 1}
        branchwise.train(rows, ["a", "b"], model="bhcn", settings=settings, text_columns=["long", "title"])
    assert '100% of the column "title"' in caplog.text and '"long"' not in caplog.text


@given(st.lists(st.integers(1, 50), min_size=1, max_size=200), st.integers(1, 9), st.booleans(), seeds)
def test_an_epoch_has_every_row_once(lengths, size, by_length, seed):
    batches = shuffle_batches(np.array(lengths), size, by_length, np.random.default_rng(seed))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert all(0 < len(batch) <= size for batch in batches)
