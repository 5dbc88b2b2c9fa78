"""Training from a taxonomy, unlabelled texts, and few labels or none."""

from pathlib import Path

import numpy as np
import pytest
from samples import FILLERS, WORDS, as_options, read_csv, shop, write_csv

import branchwise
from branchwise.labels.descriptions import describe_node
from branchwise.labels.taxonomy import Node

TEST = shop(200, seed=1)


@pytest.fixture
def tree(cli):
    """Only the examples say what belongs to the gift cards, and to Food itself."""
    examples = {"Food": "hamper", "Gift cards": "voucher; coupon", "Tools > Saws": "saw", "Tools > Drills": "drill"}
    return write_csv(Path("tree.csv"), [("path", "examples"), *((path, examples.get(path, "")) for path in WORDS)])


@pytest.fixture
def train(tiny, tree):
    return lambda *rows, **options: branchwise.train(*rows, taxonomy=tree, settings=tiny["matcher"], **options)


def test_a_taxonomy_and_texts_give_a_model_that_says_it_is_not_calibrated(cli, tiny, tree):
    texts, labels = shop(300)
    pool = write_csv(Path("texts.csv"), [("text", "label"), *zip(texts, ["ignored"] * 300, strict=True)])
    run = cli("train", "--taxonomy", tree, "--unlabelled", pool, "-o", "model", "--json", *as_options(tiny["matcher"]))
    assert (run.json["calibrated"], run.json["held_out"], run.json["rows"]["fit"]) == (False, None, 0)
    model = branchwise.load("model")
    assert model.evaluate(*TEST)["path_accuracy"] > 0.8 and "not calibrated" in cli("predict", "model", pool).err
    advice = cli("predict", "model", pool, "--max-error", 0.05, status=2).err
    assert all(f"branchwise {step}" in advice for step in ("sample", "review", "calibrate"))
    proved = branchwise.calibrate(model, [f"{text} {row}" for row, text in enumerate(texts)], labels)
    assert proved.manifest["calibrated"] and proved.evaluate(*TEST, max_error=0.1)["complete_share"] > 0.5


def test_an_inner_node_is_the_answer_when_no_child_fits_better(train):
    answers = train(unlabelled=shop(300)[0]).predict(["our picnic basket", "best oolong"])
    assert [answer.path for answer in answers] == [("Food",), ("Food", "Drinks", "Tea")]


def test_several_paths_need_no_labels_either(train):
    model = train(unlabelled=shop(300, multi_path=True)[0], paths="multi")
    assert model.multi_path and model.evaluate(*shop(200, multi_path=True, seed=1))["micro_f1"] > 0.65


@pytest.mark.parametrize("paths", ["single", "multi"])
def test_an_export_gives_the_same_probabilities(train, paths):
    model = train(unlabelled=shop(100)[0], paths=paths)
    branchwise.export(model, "exported")
    np.testing.assert_allclose(
        branchwise.load("exported").predict_proba(TEST[0]), model.predict_proba(TEST[0]), atol=1e-3
    )


def test_labels_teach_what_names_cannot_and_names_still_count(tiny, cli):
    """The name of one leaf says nothing, and only that leaf has labelled rows."""
    tree = write_csv(
        Path("tree.csv"),
        [("path",), *zip(["Food > Tea", "Food > Coffee", "Food > Bread", "Other > 17", "Other > Drill"])],
    )
    texts = [f"{filler} {word}" for word in WORDS["Tools > Saws"] for filler in FILLERS]
    for rows in (1, 40):
        model = branchwise.train(texts[:rows], ["Other > 17"] * rows, taxonomy=tree, settings=tiny["matcher"])
        assert [answer.path[-1] for answer in model.predict(["jigsaw", "mocha", "bagel"])] == ["17", "Coffee", "Bread"]


def test_out_of_fold_scores_do_not_know_their_own_labels(train):
    texts, labels = shop(120)
    shuffled = np.random.default_rng(0).permutation(labels).tolist()
    right, wrong = (train(texts, given, unlabelled=shop(200, seed=2)[0]).manifest for given in (labels, shuffled))
    assert right["held_out"]["path_accuracy"] > 0.9 and wrong["held_out"]["path_accuracy"] < 0.3


def test_without_an_encoder_the_names_train_the_linear_model(cli, tree, monkeypatch):
    monkeypatch.setattr("branchwise.encoders.language.ENGLISH_ENCODER", "no-such/encoder")
    assert "Going on without matcher" in cli("train", "--taxonomy", tree, "-o", "model").err
    assert branchwise.load("model").predict(["a voucher"])[0].path == ("Gift cards",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "or a --taxonomy"),
        (["--taxonomy", "tree.csv", "--model", "bag"], "needs labelled rows"),
        (["--taxonomy", "tree.csv", "--paths", "many"], "Choose single or multi"),
        (["several.csv", "--paths", "single"], "several.csv, line 3 has several paths"),
        (["--taxonomy", "tree.csv", "--unlabelled", "tree.csv"], 'no column "text"'),
    ],
)
def test_what_is_missing_is_named(cli, tree, options, message):
    write_csv(Path("several.csv"), [("text", "label"), ("tea", "A > B"), ("saw", "A > B | C")])
    assert message in cli("train", "-o", "model", *options, status=2).err


def test_a_description_gives_sentences_and_examples_but_not_what_it_excludes():
    description = "Bake bread. Excludes pastry chefs. Illustrative examples: Bagel Maker, Dough Mixer."
    texts = describe_node(Node(("51", "Food_workers", "Bakers", "Bakers"), None, description, ("pie maker",)))
    assert texts == (
        ["Bakers"],
        ["Food workers > Bakers"],
        ["Bake bread."],
        ["pie maker", "Bagel Maker", "Dough Mixer"],
    )


def test_skos_alternative_labels_become_examples_in_the_language_of_the_name(cli):
    Path("tree.ttl").write_text(
        "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
        '<urn:a> a skos:Concept; skos:prefLabel "Tea"@en, "Tee"@de; skos:altLabel "chai"@en, "Aufguss"@de, "cha" .'
    )
    assert cli("taxonomy", "tree.ttl", "--json").json[0]["examples"] == ["cha", "chai"]


def test_a_learning_sample_covers_what_the_model_does_not_know(cli, tiny):
    """The names give away every class but two."""
    tree = write_csv(Path("tree.csv"), [("path",), *zip(["A > tea", "A > coffee", "A > bread", "B > 1", "B > 2"])])
    kinds = {
        "tea": "Food > Drinks > Tea",
        "coffee": "Food > Drinks > Coffee",
        "bread": "Food > Bread",
        "1": "Tools > Saws",
        "2": "Tools > Drills",
    }
    rows = {f"{filler} {word}": kind for kind, path in kinds.items() for word in WORDS[path] for filler in FILLERS}
    branchwise.train(
        taxonomy=tree, unlabelled=list(rows), settings=tiny["matcher"] | {"pool_weight": 0}, output="model"
    )
    pool = write_csv(Path("pool.csv"), [("text",), *zip([*rows, *rows])])
    cli("sample", pool, "--purpose", "learning", "--model", "model", "--rows", 4, "-o", "next.csv")
    picked = read_csv(Path("next.csv"))
    assert {rows[row["text"]] for row in picked} >= {"1", "2"} and len({row["text"] for row in picked}) == 4
    assert {row["sampled_for"] for row in picked} == {"learning"}
    assert "takes --model" in cli("sample", pool, "--purpose", "learning", "-o", "other.csv", status=2).err
