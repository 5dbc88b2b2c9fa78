"""How `predict`'s memory and `check`'s time grow with many times the rows."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import Labelled, parser, peak_gib, read, report


def measured(*arguments: object) -> dict[str, float]:
    """The seconds and peak memory of one command."""
    started, command = time.perf_counter(), [sys.executable, "-m", "branchwise", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return {"seconds": time.perf_counter() - started, "mib": round(1024 * peak_gib(usage))}


def repeated(rows: Labelled, copies: int, path: Path) -> Path:
    """Each copy's texts get a word of their own, so that they are near-duplicates and not equal."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for copy in range(copies):
            texts = (text + f" v{copy}" * bool(copy) for text in rows.texts)
            writer.writerows(zip(texts, rows.labels, strict=True))
    return path


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("name", help="the data set")
    arguments.add_argument("--model", help="measure predict on test.csv with this model, and not check on train.csv")
    arguments.add_argument("--copies", type=int, nargs="+", default=[1, 10], help="of the rows, for each run")
    given = arguments.parse_args()
    rows = read(given.data / given.name / ("test.csv" if given.model else "train.csv"))
    with tempfile.TemporaryDirectory() as scratch:
        for copies in given.copies:
            file = repeated(rows, copies, Path(scratch, "rows.csv"))
            command = ["predict", given.model, file] if given.model else ["check", file]
            report(command=command[0], rows=copies * len(rows.texts), **measured(*command))


if __name__ == "__main__":
    main()
