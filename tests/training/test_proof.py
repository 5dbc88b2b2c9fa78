"""Which rows may prove an error rate, and what training says about it."""

import json
from pathlib import Path

import numpy as np
import pytest
from samples import ROOT, noisy_shop, shop, write_csv

import branchwise
from branchwise.data.hashing import wording

STORED = ROOT / "tests" / "stored" / "format-1"


def saved(name, *columns, header=("text", "label")):
    return write_csv(Path(name), [header, *zip(*columns, strict=True)])


def joined(*parts):
    return [[item for part in parts for item in part[column]] for column in range(2)]


def test_calibrate_leaves_out_what_trained_the_model_and_says_how_many(cli, linear):
    old, new = noisy_shop(300), noisy_shop(500, seed=1)
    trained = linear(saved("old.csv", *old), "--json").json["rows"]["fit"]
    run = cli("calibrate", "model", saved("grown.csv", *joined(old, new)), "-o", "new")
    assert f"Left out {trained} rows whose text" in run.err and branchwise.load("new").proof_rows == 800 - trained
    assert "at an error rate of" in run.out


def test_calibrate_on_the_training_file_in_another_order_is_refused(cli, linear):
    texts, labels = noisy_shop(2500)
    linear(saved("rows.csv", texts, labels))
    run = cli("calibrate", "model", saved("again.csv", texts[:10:-1], labels[:10:-1]), "-o", "new", status=2)
    assert "trained on these rows" in run.err and not Path("new").exists()


def test_a_released_model_knows_its_rows_by_the_hashes_of_its_time(cli):
    texts, labels = noisy_shop(2400)
    assert (
        "trained on these"
        in cli("calibrate", STORED / "with-proof-rows", saved("old.csv", texts, labels), "-o", "new", status=2).err
    )
    rows = joined(noisy_shop(300, seed=1), (["चाय की पत्ती", "தேயிலை"], ["Food > Drinks > Tea"] * 2))
    for model, output in ((STORED / "with-proof-rows", "new"), ("new", "newer")):
        run = cli("calibrate", model, saved("more.csv", *rows), "-o", output)
        assert "Left out 1 row whose text" in run.err  # one of the two trained it, and the other was held out


@pytest.mark.parametrize(("first", "second"), [("दिल", "दाल"), ("कम", "काम"), ("பல்", "பால்"), ("ดี", "ดู")])
def test_words_that_differ_in_a_vowel_sign_are_different_texts(first, second):
    assert wording(first) != wording(second)
    assert wording(f"{first}, {second}!") == wording(f"{second}  {first}")


def test_the_first_hash_is_kept_for_the_models_that_store_it():
    assert wording("दिल", 1) == wording("दाल", 1) == "द ल"


def test_after_int8_the_rows_that_fitted_the_confidences_prove_nothing(cli):
    rows, new = noisy_shop(600, seed=5), noisy_shop(200, seed=6)
    cli("calibrate", STORED / "blend", saved("rows.csv", *rows), "-o", "model")
    fitted = branchwise.load("model").manifest["rows"]["choose"]
    run = cli("export", "model", "-o", "small", "--int8", "--check", saved("grown.csv", *joined(rows, new)), "--json")
    assert f"Left out {fitted} rows" in run.err and run.json["promise_rows"] == 800 - fitted


def test_start_from_holds_out_none_of_the_earlier_training_rows(cli, linear):
    old, new = noisy_shop(2000), noisy_shop(2000, seed=1)
    earlier = linear(saved("old.csv", *old), "--json").json["rows"]["fit"]
    run = cli("train", saved("grown.csv", *joined(old, new)), "-o", "new", "--start-from", "model", "--model", "linear")
    assert f"{earlier:,} rows trained the earlier model" in run.err


def test_calibrate_takes_an_inner_label_as_partial_when_told_and_names_the_lines(cli, linear):
    linear(saved("rows.csv", *shop(300)))
    texts, labels = shop(400, seed=1)
    rows = saved("more.csv", [f"{text} {row}" for row, text in enumerate(texts)], labels)
    cli("calibrate", "model", rows, "-o", "final")
    run = cli("calibrate", "model", rows, "-o", "partial", "--inner-labels", "partial")
    named = run.err.split("first: more.csv, lines ")[1].split(".")[0].split(", ")
    assert sorted(map(int, named)) == [row + 2 for row, label in enumerate(labels) if label == "Food"]
    wrong = [branchwise.load(name)._bundle.control.evidence.wrong_paths.sum() for name in ("final", "partial")]
    assert wrong[0] < 5 and wrong[1] >= labels.count("Food")


def test_a_text_whose_coders_disagree_by_more_than_the_rate_is_never_complete(tmp_path):
    disputed = ["best oolong"] * 50, ["Food > Drinks > Tea"] * 46 + ["Food > Drinks > Coffee"] * 4
    settled = ["best sencha"] * 50, ["Food > Drinks > Tea"] * 50
    branchwise.train(*joined(noisy_shop(3000), disputed, settled), model="linear", output=tmp_path / "model")
    model, texts = branchwise.load(tmp_path / "model"), ["Oolong, BEST", "best sencha", "large oolong"]
    statuses = [
        [answer.status == "complete" for answer in model.predict(texts, max_error=rate)] for rate in (0.05, 0.1)
    ]
    assert statuses == [[False, True, True], [True, True, True]]
    assert not any(b"oolong" in file.read_bytes() for file in (tmp_path / "model").glob("*.*"))


def test_max_error_sets_more_rows_aside_and_the_table_foretells_the_share(cli, linear):
    rows = saved("rows.csv", *noisy_shop(6000))
    usual = linear(rows, "--json").json["rows"]["promise"]
    table = linear(rows, "--max-error", 0.03, "--overwrite").out.splitlines()[-2:]
    model = branchwise.load("model")
    assert model.manifest["rows"]["promise"] > 2 * usual and table[0].split()[-5:] == ["1%", "2%", "3%", "5%", "10%"]
    share = model.evaluate(*noisy_shop(2000, seed=1), max_error=0.05)["complete_share"]
    assert float(table[1].split()[-2].rstrip("%")) / 100 == pytest.approx(share, abs=0.05) and share > 0.5


def test_train_says_at_once_when_it_cannot_prove_the_rate(cli, linear):
    assert "Proving 1% takes 437" in linear(saved("rows.csv", *noisy_shop(200)), "--max-error", 0.01).err
    assert "0.05 is 5%" in linear("rows.csv", "--max-error", 5, "--overwrite", status=2).err


def test_a_released_model_with_several_paths_keeps_its_promise_and_says_which(cli):
    rows = saved("rows.csv", *noisy_shop(600, multi_path=True, seed=4))
    run = cli("evaluate", STORED / "multi-path-blend", rows, "--max-error", 0.05, "--json")
    assert run.json["promise_counts"] == "nodes" and "promise that it was saved with" in run.err
    cli("calibrate", STORED / "multi-path-blend", rows, "-o", "new")
    run = cli("evaluate", "new", rows, "--max-error", 0.05, "--json")
    assert run.json["promise_counts"] == "paths" and "saved with" not in run.err


def test_several_files_train_as_one_whatever_their_column_order(cli, linear):
    texts, labels = noisy_shop(400)
    linear(saved("all.csv", texts, labels))
    saved("a.csv", texts[:250], labels[:250])
    records = [{"Label": label, "sku": 1, "text": text} for text, label in zip(texts[250:], labels[250:], strict=True)]
    Path("b.jsonl").write_text("\n".join(map(json.dumps, records)))
    run = cli("train", "a.csv", "b.jsonl", "-o", "both", "--model", "linear")
    np.testing.assert_array_equal(*(branchwise.load(name).predict_proba(texts) for name in ("model", "both")))
    assert "a.csv, lines" in run.err and "b.jsonl, lines" in run.err
    assert cli("check", "a.csv", "b.jsonl", "--json").json["rows"] == 400
    assert "given twice" in cli("train", "a.csv", "./a.csv", "-o", "twice", status=2).err


@pytest.mark.parametrize(
    ("column", "value"), [("decided_by", "model"), ("Decided By", " LLM"), ("sampled_for", "learning")]
)
def test_rows_that_a_model_labelled_or_picked_train_and_never_prove(cli, linear, column, value):
    texts, labels = noisy_shop(3000)
    marked = saved("marked.csv", texts[2000:], labels[2000:], [value] * 1000, header=("text", "label", column))
    alone = linear(saved("real.csv", texts[:2000], labels[:2000]), "--json").json["rows"]
    both = cli("train", "real.csv", marked, "-o", "both", "--model", "linear", "--json").json["rows"]
    assert both == alone | {"fit": alone["fit"] + 1000}
    assert "Left out 1,000 rows" in cli("calibrate", "model", marked, "-o", "new", status=2).err
    assert "Left out 1,000 rows" in cli("evaluate", "model", marked, "--max-error", 0.1, status=2).err
    cli("evaluate", "model", marked, status=0 if value == "learning" else 2)


@pytest.mark.parametrize("name", ["linear", "bag", "prototypes", "bhcn", "hidilated"])
def test_a_persons_label_outweighs_two_of_a_model(tiny, name):
    texts, labels = shop(90)
    real = [{"text": text, "label": label.replace("Saws", "Drills")} for text, label in zip(texts, labels, strict=True)]
    real = [row for row, label in zip(real, labels, strict=True) if label != "Tools > Drills"]
    saws = [{"text": text, "label": label} for text, label in zip(texts, labels, strict=True) if "Saws" in label]
    settings = tiny[name] | {"node_names": False}

    def chance_of_saws(decider):
        model = branchwise.train(
            real + [row | {"decided_by": decider} for row in saws] * 2, model=name, settings=settings, valid=shop(1)
        )
        scores = model._bundle.members[name].scores([row["text"] for row in saws])
        tree = model._bundle.space.tree
        return (scores[:, tree.index["Tools", "Saws"]] - scores[:, tree.index["Tools", "Drills"]]).mean()

    if name == "prototypes":  # a direction does not depend on how many rows made it, only on their mix
        saws += [{"text": "tea", "label": "Tools > Drills"}] * 9
        assert chance_of_saws("model") < chance_of_saws("person")
    else:
        assert chance_of_saws("model") < 0 < chance_of_saws("person")
