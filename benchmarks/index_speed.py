"""How much an index of a million entries slows `predict`, from file to file, when no row is in the index."""

import csv
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from measuring import parser, read, report

import branchwise


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("name", nargs="?", default="clinc150")
    arguments.add_argument("--entries", type=int, default=1_000_000)
    arguments.add_argument("--rows", type=int, default=100_000)
    given = arguments.parse_args()
    train, test = (read(given.data / given.name / f"{part}.csv") for part in ("train", "test"))
    entries = list(islice(cycle(zip(train.texts, train.labels, strict=True)), given.entries))
    index = [f"{text} entry {number}" for number, (text, _) in enumerate(entries)], [label for _, label in entries]
    with tempfile.TemporaryDirectory() as scratch:
        with Path(scratch, "rows.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(zip(["text", *islice(cycle(test.texts), given.rows)]))
        seconds = {"plain": [], "indexed": []}
        for name, table in zip(seconds, (None, index), strict=True):
            started = time.perf_counter()
            branchwise.train(train.texts, train.labels, model="linear", index=table, output=Path(scratch, name))
            report(model=name, training_seconds=time.perf_counter() - started)
        for name in list(seconds) * 5:
            command = [sys.executable, "-m", "branchwise", "predict", name, "rows.csv", "-o", "out.csv", "--overwrite"]
            started = time.perf_counter()
            subprocess.run(command, cwd=scratch, check=True, capture_output=True)
            seconds[name].append(time.perf_counter() - started)
    plain, indexed = map(statistics.median, seconds.values())
    report(plain_seconds=plain, indexed_seconds=indexed, percent_slower=100 * (indexed / plain - 1))


if __name__ == "__main__":
    main()
