"""The index of settled answers, and abbreviations."""

import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import noisy_shop, read_csv, shop, shop_file, write_csv

import branchwise
from branchwise.data.abbreviations import Abbreviations
from branchwise.data.index import index_hashes

ENTRIES = [("text", "label"), ("Green tea (saw brand)", "Tools > Saws"), ("n/a", ""), ("best hamper", "Tools")]
TEXTS = ["GREEN TEA - saw brand", "N.A.", "grn tea, saw brand", "small esp", "green tea", ""]
EXPECTED = [
    ("complete", "index", "Saws"),
    ("unsure", "index", None),
    ("complete", "index", "Saws"),
    ("complete", "model", "Coffee"),
    ("complete", "model", "Tea"),
    ("empty", "model", None),
]


def shown(records):
    return [(one["status"], one["source"], next((it["path"][-1] for it in one["predicted"]), None)) for one in records]


@pytest.fixture
def indexed(cli, linear):
    short = write_csv(Path("short.csv"), [("short", "long"), ("grn", "green"), ("ESP", "espresso")])
    rows = write_csv(Path("rows.csv"), [("text", "label"), *zip(*noisy_shop(2500), strict=True)])
    linear(rows, "--index", write_csv(Path("index.csv"), ENTRIES), "--abbreviations", short)
    return write_csv(Path("new.csv"), [("text", "sku"), *zip(TEXTS, range(6), strict=True)])


def test_python_files_exports_and_later_models_give_the_same_answers(cli, indexed):
    answers = branchwise.load("model").predict(TEXTS, max_error=0.1, top_k=2)
    assert shown(answer.to_dict() for answer in answers) == EXPECTED and answers[0].confidence == 1
    cli("export", "model", "-o", "exported")
    cli("calibrate", "model", shop_file(Path("more.csv"), 300), "-o", "calibrated")
    cli("train", "more.csv", "--start-from", "model", "--model", "linear", "-o", "later")
    for model in ("model", "exported", "calibrated", "later"):
        assert shown(cli("predict", model, indexed, "--format", "jsonl").records) == EXPECTED
    cli("predict", "model", indexed, "-o", "out.csv", "--top-k", 2)
    assert [(row["status"], row["source"]) for row in read_csv(Path("out.csv"))] == [row[:2] for row in EXPECTED]
    assert not any(b"brand" in file.read_bytes() for file in Path("model").glob("*.*"))


def test_over_http_and_on_ray(cli, indexed, monkeypatch):
    command = [sys.executable, "-m", "branchwise", "serve", "model", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split()[-1]
            results = httpx.post(f"{address}/v1/predict", json={"texts": TEXTS}, trust_env=False).json()["results"]
        finally:
            server.kill()
    assert shown(results) == EXPECTED
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    cli("predict", "model", indexed, "-o", "ray.csv", "--engine", "ray")
    assert Path("ray.csv").read_text() == cli("predict", "model", indexed).out


def test_probabilities_and_under_agree_with_the_index(indexed):
    model = branchwise.load("model")
    certain = [model.taxonomy[node].path for node in np.flatnonzero(model.predict_proba(TEXTS)[0])]
    assert certain == [("Tools",), ("Tools", "Saws")] and not model.predict_proba(TEXTS)[1].any()
    assert [answer.source for answer in model.predict(TEXTS[:1] * 2, under=["Tools", "Food"])] == ["index", "model"]


def test_evaluate_reports_the_index_apart_from_the_promise(indexed):
    texts, labels = ["tea", "best hamper", "best hamper", "n/a"], ["Food > Drinks > Tea", "Tools", "Food", "Food"]
    figures = branchwise.load("model").evaluate(texts, labels, max_error=0.1)
    assert figures["index"] == {"rows": 3, "share": 0.75, "unsure_rows": 1, "error": 0.5}
    assert (figures["complete_share"], figures["complete_error"], figures["path_accuracy"]) == (0.75, 0, 0.5)


def test_rows_that_the_index_answers_prove_nothing():
    texts, labels = noisy_shop(3000)
    plain, half = (
        branchwise.train(texts, labels, model="linear", index=index) for index in (None, (texts[::2], labels[::2]))
    )
    assert half.proof_rows == pytest.approx(plain.proof_rows / 2, rel=0.2)


@pytest.mark.parametrize(
    ("option", "rows", "message"),
    [
        ("--index", [*ENTRIES, ("x", "Tools > Sawz")], 'line 5: "Tools > Sawz" is not in the taxonomy; the nearest'),
        ("--index", [*ENTRIES, ("N / A", "Food")], 'lines 3, 5: the index gives "N / A" both no label and "Food"'),
        ("--index", [*ENTRIES, ("x", "Food > Bread | Tools")], "line 5: the entry has several paths"),
        ("--index", [*ENTRIES, ("", "Food")], "line 5: the entry has no text"),
        ("--index", ENTRIES[:1], "has no entries"),
        ("--abbreviations", [("short", "long"), ("st", "street"), ("ST", "saint")], 'lines 2, 3: "ST" stands for both'),
        ("--abbreviations", [("short", "long"), ("st", "")], "line 2: the long form is empty"),
        ("--abbreviations", [("from", "to"), ("st", "street")], 'no column "short"'),
    ],
)
def test_a_bad_entry_names_its_line(linear, option, rows, message):
    assert message in linear(shop_file(Path("rows.csv")), option, write_csv(Path("extra.csv"), rows), status=2).err
    assert not Path("model").exists()


@given(st.lists(st.text("abcéßя茶", min_size=1), min_size=1, max_size=4), st.text(" \t,.;!-/()«»’\xa0", max_size=3))
def test_case_punctuation_and_spacing_do_not_tell_entries_apart(words, gap):
    assert len(set(index_hashes([" ".join(words), gap + gap.join(words).upper() + gap]))) == 1


@pytest.mark.parametrize(
    "texts", [("1.5 l", "15 l"), ("c", "c#", "c++"), ("tea saw", "saw tea"), ("दिल", "दाल"), ("?", "-")]
)
def test_what_changes_the_meaning_does(texts):
    assert len(set(index_hashes(texts))) == len(texts)


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("Asst. MGR, r&d", "assistant manager, research"),
        ("mgrs don't manage", "mgrs don't manage"),
        ("pot w/lid", "pot with lid"),
        ("gen mgr; gen", "director; general"),
        ("t", "mgr tea"),
        ("दिल", "दिल"),
    ],
)
def test_whole_words_are_expanded_once(text, expanded):
    table = {"asst.": "assistant", "mgr": "manager", "R&D": "research", "w/": "with", "t": "mgr tea", "ल": "x"}
    assert Abbreviations(table | {"gen": "general", "gen mgr": "director"}).expand(text) == expanded


def test_abbreviations_are_expanded_in_training_too():
    texts, labels = shop(90)
    short = [text.replace("bagel", "bgl") for text in texts]
    expanding = branchwise.train(short, labels, model="linear", abbreviations={"bgl": "bagel"})
    plain = branchwise.train(texts, labels, model="linear")
    np.testing.assert_array_equal(expanding.predict_proba(short), plain.predict_proba(texts))
