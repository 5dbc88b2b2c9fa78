import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from samples import MARKUP, ROOT, noisy_shop, read_csv, shop, write_csv

import branchwise
from branchwise.curation.review.store import FORMAT_VERSION

TREE = [
    ("id", "parent", "name"),
    ("1", "", "Food"),
    ("11", "1", "Drinks"),
    ("111", "11", "Tea"),
    ("112", "11", "Coffee"),
]
TREE += [("12", "1", "Bread"), ("2", "", "Tools"), ("21", "2", "Saws"), ("22", "2", "Drills"), ("3", "", "Gift cards")]


@contextmanager
def reviewing(*arguments):
    command = [sys.executable, "-m", "branchwise", "review", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))
        finally:
            process.kill()


@pytest.fixture
def model(cli):
    tree, valid = write_csv(Path("tree.csv"), TREE), noisy_shop(600, seed=1)
    trained = branchwise.train(*noisy_shop(300), valid=valid, model="linear", taxonomy=tree)
    trained.save("model")
    return trained


def press(page, keys, decided):
    """Gives the text that the keys were about."""
    text = page.locator("#text").text_content()
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#text")).not_to_have_text(text)
    expect(page.locator("#count")).to_contain_text(f"{decided} of")
    return text


def test_twenty_decisions_by_keyboard_survive_a_kill(cli, model, page):
    texts = [f"{MARKUP} zzz", *noisy_shop(60, seed=2)[0]]
    data, answers = write_csv(Path("new.csv"), [("text",), *zip(texts)]), model.predict(texts, top_k=3)
    ranked = {one.text: [found.id for found in one.predicted + one.alternatives] for one in answers}
    examples = write_csv(Path("known.csv"), [("text", "label"), (f"{MARKUP} zzz!", "3")])
    expected = {}
    with reviewing("model", data, "--examples", examples) as address:
        page.goto(address)
        expect(page.locator("#text")).to_have_text(min(answers, key=lambda one: one.confidence).text)
        expect(page.locator("#text")).to_contain_text(MARKUP)
        expect(page.locator("#similar")).to_contain_text(MARKUP)
        assert not page.locator("img").count() and page.title() == "Review"
        skipped = press(page, ["ArrowRight"], 0)
        undone = press(page, "1", 1)
        press(page, ["ArrowLeft"], 0)
        expect(page.locator("#text")).to_have_text(undone)
        searches = {
            0: ([*"drill", "Enter"], "22"),
            1: ([*"/112", "Enter"], "112"),
            2: ([*"dri", "ArrowDown", "Enter"], "22"),
        }
        for number in range(20):
            keys, code = searches.get(number, (str(1 + number % 3), None))
            text = press(page, keys, number + 1)
            expected[text] = code or ranked[text][number % 3]
        following = page.locator("#text").text_content()
    page.keyboard.press("1")
    expect(page.locator("#problem")).to_contain_text("not saved")
    with reviewing("model", data) as address:
        page.goto(address)
        expect(page.locator("#count")).to_have_text("20 of 61 decided")
        expect(page.locator("#text")).to_have_text(following)
    cli("review", "model", data, "--export", "out.csv")
    rows = read_csv(Path("out.csv"))
    assert skipped not in expected and [row["text"] for row in rows] == texts
    assert {row["text"]: row["label"] for row in rows if row["decided_by"] == "person"} == expected
    assert all(row["label"] == ranked[row["text"]][0] for row in rows if row["decided_by"] != "person")
    assert [row["sampled_for"] for row in rows] == ["review" * (row["decided_by"] == "person") for row in rows]
    assert "9 nodes keep" in cli("train", "out.csv", "-o", "next", "--start-from", "model").err


def test_several_paths_are_marked_and_confirmed(cli, page):
    branchwise.train(*shop(300, multi_path=True), model="linear").save("model")
    with reviewing("model", write_csv(Path("new.csv"), [("text",), ("oolong hacksaw",)])) as address:
        page.goto(address)
        expect(page.locator("[aria-selected=true]")).to_have_count(2)
        unmarked = page.locator("#choices b").first.text_content()
        for key in ("1", *"gift", "Enter", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#finished")).to_be_visible()
    cli("review", "model", "new.csv", "--export", "out.csv")
    kept = {"Tea": "Gift cards | Tools > Saws", "Saws": "Food > Drinks > Tea | Gift cards"}[unmarked]
    assert read_csv(Path("out.csv")) == [{"text": "oolong hacksaw", "label": kept, "decided_by": "person"}]


def test_max_error_leaves_only_the_unsafe_rows_and_other_sites_are_refused(cli, model):
    texts = noisy_shop(80, seed=2)[0]
    data = write_csv(Path("new.csv"), [("text",), *zip(texts)])
    complete = [one.status == "complete" for one in model.predict(texts, max_error=0.05)]
    with (
        reviewing("model", data, "--max-error", 0.05) as address,
        httpx.Client(base_url=address, trust_env=False) as web,
    ):
        state = web.get("/state").json()
        choice = {"row": state["row"]["number"], "nodes": [0], "edition": web.get("/taxonomy").json()["edition"]}
        assert 0 < state["left"] == complete.count(False) < 80
        for headers in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "elsewhere.test"}):
            assert {web.post(route, json=choice, headers=headers).status_code for route in ("/decide", "/undo")} == {
                403
            }
        for wrong in ({"nodes": [0, 1]}, {"nodes": [99]}, {"nodes": []}, {"row": -1}, {"edition": "old"}):
            assert web.post("/decide", json=choice | wrong).status_code == 409
        assert web.get("/state").json() == state
    cli("review", "model", data, "--export", "out.csv")
    assert [(bool(row["label"]), row["decided_by"]) for row in read_csv(Path("out.csv"))] == [
        (safe, "model" * safe) for safe in complete
    ]


def test_an_audit_opens_in_its_own_order_and_keeps_undecided_labels(cli, model):
    texts, labels = shop(150)
    labels[70] = "Tools > Saws" if "Tools" not in labels[70] else "Gift cards"
    cli("audit", write_csv(Path("rows.csv"), [("text", "label"), *zip(texts, labels, strict=True)]), "-o", "audit.csv")
    with reviewing("model", "audit.csv") as address:
        row = httpx.get(f"{address}/state", trust_env=False).json()["row"]
    assert row["text"] == texts[70]
    assert {choice["note"] for choice in row["choices"]} == {"the audit's suggestion", "its label now", None}
    cli("review", "model", "audit.csv", "--export", "out.csv")
    assert read_csv(Path("out.csv")) == [row | {"decided_by": "original"} for row in read_csv(Path("audit.csv"))]


@pytest.mark.parametrize("form", range(1, FORMAT_VERSION + 1))
def test_a_stored_review_opens_whole_and_only_with_its_own_rows(cli, form):
    shutil.copytree(ROOT / "tests" / "stored" / f"review-{form}", ".", dirs_exist_ok=True)
    export = "review", ROOT / "tests" / "stored" / "format-1" / "linear", "--export", "out.csv", "--overwrite"
    cli(*export, "new.csv")
    assert [(row["label"], row["decided_by"]) for row in read_csv(Path("out.csv"))] == [
        *[("Gift cards", "person"), ("Tools > Saws", "model"), ("Food > Bread", "person")]
    ]
    other = write_csv(Path("other.csv"), [("text",), ("hacksaw",), ("oolong",), ("bagel",)])
    assert "other rows" in cli(*export, other, "--store", "new.csv.review", status=2).err
    before = other.read_bytes()
    assert "Cannot use the store" in cli(*export, "new.csv", "--store", other, status=2).err
    sqlite3.connect("mine.db").execute("CREATE TABLE mine (x)").connection.close()
    assert "another program" in cli(*export, "new.csv", "--store", "mine.db", status=2).err
    assert other.read_bytes() == before
