"""Small data sets, files and random trees for the tests."""

import csv
import os
import random
from pathlib import Path

import pytest
from hypothesis import strategies as st

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"
PRODUCTS = ROOT / "examples" / "products.csv"

WORDS = {
    "Food > Drinks > Tea": ["tea", "oolong", "matcha", "sencha"],
    "Food > Drinks > Coffee": ["coffee", "espresso", "mocha", "latte"],
    "Food > Bread": ["bread", "bagel", "baguette", "loaf"],
    "Food": ["hamper", "basket", "picnic", "buffet"],
    "Tools > Saws": ["saw", "hacksaw", "jigsaw", "blade"],
    "Tools > Drills": ["drill", "auger", "driver", "chuck"],
    "Gift cards": ["voucher", "coupon", "token", "credit"],
}
FILLERS = ["new", "small", "large", "best", "cheap", "red", "blue", "old", "fine", "plain", "our", "the"]
MARKUP = "<img src=x onerror=\"document.title='ran'\">"


def shop(rows, *, multi_path=False, seed=0):
    """Texts and labels in which one word gives each path away."""
    rng, texts, labels = random.Random(seed), [], []
    choices = [label for label in WORDS if not multi_path or label != "Food"]
    for _ in range(rows):
        paths = rng.sample(choices, rng.randint(1, 2) if multi_path else 1)
        words = [rng.choice(WORDS[path]) for path in paths] + rng.sample(FILLERS, rng.randint(2, 5))
        texts.append(" ".join(rng.sample(words, len(words))))
        labels.append(" | ".join(paths))
    return texts, labels


def write_csv(path, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def read_csv(path, **dialect):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def shop_file(path, rows=200, **options):
    return write_csv(path, [("text", "label"), *zip(*shop(rows, **options), strict=True)])


def published(name):
    """A file of other people's, which is not part of this repository."""
    path = Path(os.environ.get("BRANCHWISE_SHARED", ROOT.parent / "shared"), name)
    if not path.exists():
        pytest.skip(f"needs {name}, in the folder that BRANCHWISE_SHARED names")
    return path


paths = st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(tuple)  # few names, so that they repeat
trees = st.lists(paths, min_size=2, max_size=15, unique=True)
seeds = st.integers(0, 2**16)


def noisy_shop(rows, *, multi_path=False, seed=0):
    """A third of the drinks and tools do not say which, and a tenth of all texts say nothing."""
    rng, (texts, labels) = random.Random(seed), shop(rows, multi_path=multi_path, seed=seed)
    vague = {word: path.split(" > ")[-2].lower() for path, words in WORDS.items() if ">" in path for word in words}
    for row, text in enumerate(texts):
        draw, words = rng.random(), text.split()
        if draw < 0.4:
            words = [word for word in words if word in FILLERS] if draw < 0.1 else [vague.get(w, w) for w in words]
        texts[row] = " ".join([*words, f"{seed}{row:05}"])
    return texts, labels


def as_options(settings):
    return [f"--set={key}={value}" for key, value in settings.items()]
