from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import FILLERS, ROOT, as_options, seeds, shop, shop_file, write_csv

import branchwise
from branchwise.data.corpus import Corpus
from branchwise.data.seen_rows import SeenRows
from branchwise.data.splitting import split_rows
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Node, Taxonomy, match_nodes
from branchwise.models.registry import MODELS

STILL = {
    "matcher": {},
    "linear": {"c": 1e-9},
    "bag": {"ngram_lr": 1e-12, "node_lr": 1e-12},
    "prototypes": {},
    "bhcn": {"encoder_lr": 1e-12, "classifier_lr": 1e-12, "head_lr": 1e-12, "epochs": 1},
    "hidilated": {"lr": 1e-12, "embedding_lr": 1e-12, "epochs": 1},
}


@pytest.fixture(scope="module", params=MODELS)
def earlier(request, tiny):
    return request.param, branchwise.train(*shop(300), model=request.param, settings=tiny[request.param])


def node_scores(model, texts):
    [scorer], space = model._bundle.members.values(), model._bundle.space
    return {node.path: column for node, column in zip(space.tree, scorer.scores(texts).T, strict=True)}


def test_nodes_match_by_id_and_then_by_path():
    old = Taxonomy([Node(("a",), "1"), Node(("b",), "2"), Node(("c",), "3"), Node(("d",))])
    new = Taxonomy([Node(("b",), "1"), Node(("a",), "7"), Node(("c",), "9"), Node(("d",), "4"), Node(("e",))])
    assert match_nodes(old, new).tolist() == [0, -1, 2, 3, -1]


def test_reordered_nodes_keep_their_weights(earlier):
    name, model = earlier
    texts, reordered = shop(20, seed=3)[0], Taxonomy(reversed(list(model.taxonomy)))
    later = branchwise.train(*shop(300), start_from=model, taxonomy=reordered, settings=STILL[name])
    before, after = node_scores(model, texts), node_scores(later, texts)
    assert list(before) != list(after)
    for path, scores in before.items():
        np.testing.assert_allclose(after[path], scores, atol=0.02)


def test_a_new_node_is_learned_and_the_others_stay(earlier):
    (_, model), (texts, labels) = earlier, shop(200, seed=2)
    before = model.predict_proba(texts)
    nails = [f"{filler} 9 q9 {number}" for number, filler in enumerate(FILLERS * 4)]
    later = branchwise.train(texts + nails, labels + ["tools > Nails"] * len(nails), start_from=model)
    assert len(later.taxonomy) == len(model.taxonomy) + 1
    assert later.predict(["9 q9 red"])[0].path == ("Tools", "Nails")
    assert later.evaluate(*shop(100, seed=4))["path_accuracy"] > 0.9
    np.testing.assert_array_equal(model.predict_proba(texts), before)


@pytest.mark.parametrize("name", ["bag", "bhcn", "hidilated", "linear", "prototypes"])
def test_stored_models_go_on_with_their_nodes(name, caplog):
    stored = branchwise.load(ROOT / "tests" / "stored" / "format-1" / name)
    later = branchwise.train(*shop(60, multi_path=stored.multi_path), start_from=stored)
    assert set(later.taxonomy.index) >= set(stored.taxonomy.index)
    assert ("does not say which rows" in caplog.text) == (name != "bag")  # only that folder lists its rows


def test_a_renamed_node_keeps_its_weights_by_its_id(cli):
    tree = [("id", "parent", "name"), ("1", "", "Food"), ("11", "1", "Tea"), ("12", "1", "Bread"), ("2", "", "Saws")]
    rows = [("title", "code"), ("oolong", "11"), ("bagel", "12"), ("hacksaw", "2")]
    columns = ["--text", "title", "--label", "code", "--taxonomy", write_csv(Path("old.csv"), tree)]
    cli("train", write_csv(Path("rows.csv"), rows), "-o", "old", "--model", "linear", *columns)
    tree[2] = ("11", "1", "Infusions")
    write_csv(Path("more.csv"), [rows[0], ("loaf", "12"), ("jigsaw", "2")])
    run = cli("train", "more.csv", "-o", "new", "--start-from", "old", "--taxonomy", write_csv(Path("new.csv"), tree))
    assert "4 nodes keep their weights" in run.err and "may forget" in run.err
    assert branchwise.load("new").predict(["oolong"])[0].path == ("Food", "Infusions")


def test_what_would_not_fit_the_weights_is_refused(cli, tiny):
    rows = shop_file(Path("rows.csv"), 40)
    cli("train", rows, "-o", "old", "--model", "hidilated", *as_options(tiny["hidilated"] | {"epochs": 1}))
    later = ["-o", "new", "--start-from", "old"]
    assert "hidden_size cannot change" in cli("train", rows, *later, "--set", "hidden_size=64", status=2).err
    assert "no member bhcn" in cli("train", rows, *later, "--model", "bhcn", status=2).err
    other = write_csv(Path("other.csv"), [("text", "label"), ("x", "a"), ("y", "b")])
    assert "None of these rows" in cli("train", other, *later).err


@given(st.integers(50, 2500), st.integers(0, 1500), seeds)
def test_no_row_that_ever_trained_is_held_out(first, more, seed):
    space = LabelSpace(Taxonomy.from_paths([("a",), ("b",)]))
    corpus = Corpus([f"row {row}" for row in range(first + more)], [(("a",),)] * (first + more), space)
    earlier = split_rows(corpus.subset(range(first)), SeenRows(seed))
    later = split_rows(corpus, earlier.seen)
    assert not set(earlier.training) & {*later.validation, *later.proof}
    assert len(later.proof) or more < 200 or first + more < 2000
