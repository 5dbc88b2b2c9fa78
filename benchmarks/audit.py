"""How many swapped labels the audit puts first, beside cleanlab's rankings of the same probabilities."""

import csv
import random
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
from cleanlab.rank import get_label_quality_scores
from measuring import parser, read, report

from branchwise.cli.app import app
from branchwise.curation.out_of_fold import score_out_of_fold

SHARE = 0.05


def swapped(labels: list[str], rng: random.Random) -> dict[int, str]:
    """Every other swap is to a sibling."""
    classes, swaps = sorted(set(labels)), {}
    for number, row in enumerate(rng.sample(range(len(labels)), round(SHARE * len(labels)))):
        others, parent = [one for one in classes if one != labels[row]], labels[row].rpartition(" > ")[0]
        near = [one for one in others if (one.rpartition(" > ")[0] == parent) == bool(number % 2)]
        swaps[row] = rng.choice(near or others)
    return swaps


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("name", nargs="?", default="clinc150", help="a single-path data set")
    given = arguments.parse_args()
    train = read(given.data / given.name / "train.csv")
    swaps, seen = swapped(train.labels, random.Random(0)), []

    def noted(rows):
        for numbers, decider, scores in score_out_of_fold(rows):
            classes = np.searchsorted(decider.space.leaves, rows.targets.end[numbers])
            seen.append((numbers, classes, decider.outcome_probabilities(scores)))
            yield numbers, decider, scores

    with tempfile.TemporaryDirectory() as scratch, patch("branchwise.curation.audit.score_out_of_fold", noted):
        with Path(scratch, "rows.csv").open("w", encoding="utf-8", newline="") as file:
            rows = ((row, text, swaps.get(row, train.labels[row])) for row, text in enumerate(train.texts))
            csv.writer(file).writerows([("row", "text", "label"), *rows])
        started = time.perf_counter()
        app(["audit", file.name, "-o", f"{scratch}/out.csv"], standalone_mode=False)
        report(audit_seconds=time.perf_counter() - started)
        with Path(scratch, "out.csv").open(encoding="utf-8", newline="") as file:
            orders = {"audit": [int(row["row"]) for row in csv.DictReader(file)]}
    numbers, classes, probabilities = map(np.concatenate, zip(*seen, strict=True))
    for method in ("self_confidence", "normalized_margin"):
        orders[f"cleanlab {method}"] = numbers[
            np.argsort(get_label_quality_scores(classes, probabilities, method=method))
        ]
    for name, order in orders.items():
        report(ranking=name, swaps_found=100 * sum(row in swaps for row in order[: len(swaps)]) / len(swaps))


if __name__ == "__main__":
    main()
