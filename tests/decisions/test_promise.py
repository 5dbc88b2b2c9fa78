"""The promise on each kind of file that people bring: a quick, seeded version of benchmarks/promise.py.

Only the public interface is used, and errors are counted here. A text is a word that tells its class, or fails to,
beside words that the model can only learn by heart.
"""

import random

import pytest

import branchwise

RATE, DRAWS = 0.1, 8
CLASSES = [f"{top} > {top}{leaf}" for top in "abc" for leaf in "xyz"]


def make_row(rng, unclear_share=0.3):
    label = rng.choice(CLASSES)
    clue = label[0] * 3 if rng.random() < unclear_share else label[-2:]
    return f"{clue} w{rng.getrandbits(40)} w{rng.getrandbits(40)}", label


def make_rows(count, rng):
    return [make_row(rng) for _ in range(count)]


def train(rows, **options):
    return branchwise.train(*zip(*rows, strict=True), model="linear", settings={"char_ngrams": False}, **options)


def clean(rng):
    return train(make_rows(2500, rng)), make_rows(1000, rng)


def grown_sheet(rng):
    """Every clue is wrong in 13% of the rows, but the model knows its training rows by heart."""

    def rows(count):
        return [(text, rng.choice(CLASSES) if rng.random() < 0.15 else label) for text, label in make_rows(count, rng)]

    old = rows(700)
    model = branchwise.train(*zip(*old, strict=True), model="linear", settings={"char_ngrams": False, "c": 50})
    return branchwise.calibrate(model, *zip(*old + rows(300), strict=True)), rows(1000)


def common_repeats(rng):
    def rows(count):
        def common(label):
            return f"{label[-2:]} other", label if rng.random() < 0.7 else rng.choice(CLASSES)

        return [common(rng.choice(CLASSES)) if rng.random() < 0.5 else make_row(rng, 0.03) for _ in range(count)]

    return train(rows(4000)), rows(1000)


def partial_labels(rng):
    """Where the clue is unclear, a second one misleads in most rows, and people then label only the top level."""

    def rows(count, finished):
        for text, label in make_rows(count, rng):
            guess = label[0] + rng.choice("xyz") if text[0] == text[2] else label[-2:]
            yield f"{guess} {text[3:]}", label if finished or guess == label[-2:] else label[0]

    return train(list(rows(3000, False)), inner_labels="partial"), list(rows(1000, True))


def several_paths(rng):
    """Deep paths whose ancestors are certain, and whose last node is wrong in a fifth of the rows."""

    def rows(count):
        for _ in range(count):
            tops, leaf, is_noisy = rng.sample("abc", 2), rng.choice("xy"), rng.random() < 0.8
            other = "xy".replace(leaf, "")
            paths = [f"{top} > m > n > o > {other if is_noisy and rng.random() < 0.25 else leaf}" for top in tops]
            yield f"{tops[0]}{leaf} {tops[1]}{leaf} {'hm' * is_noisy} w{rng.getrandbits(40)}", " | ".join(paths)

    return train(list(rows(2500))), list(rows(1000))


def review_export(rng):
    """Most rows have an earlier model's guess, which always takes an unclear clue for the first leaf."""
    records = [{"text": text, "label": label, "decided_by": "person"} for text, label in make_rows(2000, rng)]
    for text, label in make_rows(8000, rng):
        guess = f"{label[0]} > {label[0]}x" if text[0] == text[2] else label
        records.append({"text": text, "label": guess, "decided_by": "model"})
    labels = [record["label"] for record in records]
    frame = pytest.importorskip("pandas").DataFrame(records)
    return branchwise.train(frame, labels, model="linear", settings={"char_ngrams": False}), make_rows(1000, rng)


@pytest.mark.parametrize(
    ("kind", "least_share"),
    [
        (clean, 0.6),
        (grown_sheet, 0),
        (common_repeats, 0.25),
        (partial_labels, 0),
        (several_paths, 0.1),
        (review_export, 0.6),
    ],
)
def test_the_true_error_keeps_the_rate(kind, least_share):
    broken, accepted = 0, 0
    for seed in range(DRAWS):
        model, unseen = kind(random.Random(seed))
        answers = zip(model.predict([text for text, _ in unseen], max_error=RATE), unseen, strict=True)
        complete = [(answer, label) for answer, (_, label) in answers if answer.status == "complete"]
        wrong = [" > ".join(node.path) not in label for answer, label in complete for node in answer.predicted]
        broken, accepted = broken + (sum(wrong) > RATE * len(wrong)), accepted + len(complete) / len(unseen)
    assert broken <= 2 and accepted / DRAWS >= least_share  # three of eight would happen by chance once in 26 times
