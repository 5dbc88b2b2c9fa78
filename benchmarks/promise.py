"""How often the promised error rate is broken, on each kind of file that people bring.

Each draw makes a file from random rows, trains the linear model on it, and counts the errors among the complete answers
over all the rows of an unseen remainder.
"""

import logging
import random
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from measuring import parser, read, report
from scipy.stats import binom

import branchwise

Rows = list[tuple[str, str]]

TRAINING_ROWS, UNSEEN_ROWS = 2500, 4000
INTENTS = 60  # of clinc150's 150, so that a small file is enough to automate something


@cache
def requests(data: Path) -> Rows:
    files = [read(data / "clinc150" / f"{part}.csv") for part in ("train", "valid", "test")]
    rows = [row for file in files for row in zip(file.texts, file.labels, strict=True)]
    intents = sorted({label for _, label in rows})[:INTENTS]
    return [row for row in rows if row[1] in intents]


@cache
def packages(data: Path) -> Rows:
    """One package of each source, so that the rows are independent, with the start of its description."""
    file = read(data / "debtags" / "train.csv")
    by_source = dict(zip(file.groups, zip(file.texts, file.labels, strict=True), strict=True))
    return [(text[:150], label) for text, label in by_source.values()]


def divide(rows: Rows, rng: random.Random, training_rows: int = TRAINING_ROWS) -> tuple[Rows, Rows]:
    drawn = rng.sample(rows, training_rows + UNSEEN_ROWS)
    return drawn[:training_rows], drawn[training_rows:]


def train(rows: Rows, **options: object) -> branchwise.Classifier:
    return branchwise.train(*zip(*rows, strict=True), model="linear", settings={"char_ngrams": False}, **options)


def clean(data: Path, rng: random.Random) -> tuple[branchwise.Classifier, Rows]:
    rows, unseen = divide(requests(data), rng)
    return train(rows), unseen


def grown_sheet(data: Path, rng: random.Random) -> tuple[branchwise.Classifier, Rows]:
    """Last month's 700 rows trained the model, and `calibrate` gets them again among 500 new ones."""
    rows, unseen = divide(requests(data), rng, 1200)
    return branchwise.calibrate(train(rows[:700]), *zip(*rows, strict=True)), unseen


def common_repeats(data: Path, rng: random.Random) -> tuple[branchwise.Classifier, Rows]:
    """Forty texts fill a third of the rows. Each is coded another way in up to 40% of its rows."""
    common, labels = rng.sample(requests(data), 40), sorted({label for _, label in requests(data)})
    others = [(rng.choice(labels), rng.choice([0, 0.1, 0.25, 0.4])) for _ in common]

    def mix(row: tuple[str, str]) -> tuple[str, str]:
        [number] = rng.choices(range(len(common)), [1 / rank for rank in range(1, len(common) + 1)])
        (text, label), (other, share) = common[number], others[number]
        return row if rng.random() > 1 / 3 else (text, other if rng.random() < share else label)

    rows, unseen = (list(map(mix, part)) for part in divide(requests(data), rng, 3500))
    return train(rows), unseen


def partial_labels(data: Path, rng: random.Random) -> tuple[branchwise.Classifier, Rows]:
    """The hard rows, which are those that a small model gets wrong within the right domain, stop at the domain."""
    rows, unseen = divide(requests(data), rng, TRAINING_ROWS + 1000)
    answers, labelled = train(rows[TRAINING_ROWS:]).predict([text for text, _ in rows[:TRAINING_ROWS]]), []
    for answer, (text, label) in zip(answers, rows, strict=False):
        domain = label.split(" > ")[0]
        labelled.append((text, domain if answer.path[0] == domain and " > ".join(answer.path) != label else label))
    return train(labelled, inner_labels="partial"), unseen


def several_paths(data: Path, rng: random.Random) -> tuple[branchwise.Classifier, Rows]:
    rows, unseen = divide(packages(data), rng, 5000)
    return train(rows, max_error=RATES["several_paths"]), unseen


def review_export(data: Path, rng: random.Random) -> tuple[branchwise.Classifier, Rows]:
    """A person labelled 2,000 rows, and an earlier model 2,000 more."""
    rows, unseen = divide(requests(data), rng, 4000)
    guesses = train(rows[:500]).predict([text for text, _ in rows[2000:]])
    records = [{"text": text, "label": label, "decided_by": "person"} for text, label in rows[:2000]]
    records += [{"text": guess.text, "label": guess.path, "decided_by": "model"} for guess in guesses]
    return branchwise.train(records, model="linear", settings={"char_ngrams": False}), unseen


KINDS = {
    kind.__name__: kind for kind in (clean, grown_sheet, common_repeats, partial_labels, several_paths, review_export)
}
RATES = {"several_paths": 0.2, "grown_sheet": 0.1}  # where so few rows could prove nothing at 5%


def draw(kind: Callable, data: Path, rate: float, seed: int) -> tuple[float, float]:
    """The share of listed paths that are wrong, and the share of rows that are complete."""
    logging.disable(logging.WARNING)
    model, unseen = kind(data, random.Random(seed))
    answers = model.predict([text for text, _ in unseen], max_error=rate)
    accepted = [
        (answer, label) for answer, (_, label) in zip(answers, unseen, strict=True) if answer.status == "complete"
    ]
    wrong = [
        not any(f"{path} > ".startswith(" > ".join([*listed.path, ""])) for path in label.split(" | "))
        for answer, label in accepted
        for listed in answer.predicted
    ]
    return sum(wrong) / max(1, len(wrong)), len(accepted) / len(unseen)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("kinds", nargs="*", default=list(KINDS), help=", ".join(KINDS))
    arguments.add_argument("--draws", type=int, default=200)
    arguments.add_argument("--processes", type=int, help="by default, one for each core")
    given = arguments.parse_args()
    with ProcessPoolExecutor(given.processes) as pool:
        for name in given.kinds:
            rate = RATES.get(name, 0.05)
            errors, shares = zip(
                *pool.map(partial(draw, KINDS[name], given.data, rate), range(given.draws)), strict=True
            )
            report(
                file=name,
                rate=100 * rate,
                draws_broken=sum(error > rate for error in errors),
                allowed_by_chance=int(binom.ppf(0.95, given.draws, 0.1)),
                worst_error=100 * max(errors),
                mean_share_automated=100 * sum(shares) / given.draws,
            )


if __name__ == "__main__":
    main()
