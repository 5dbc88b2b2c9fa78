"""A NAICS 2012 model carried over to 2017 with --start-from, beside one trained afresh on the migrated rows."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import parser, report


def run(*arguments: object) -> tuple[bytes, float]:
    """What a command prints, and its seconds."""
    started = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-m", "branchwise", *map(str, arguments)])
    return printed, time.perf_counter() - started


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="auto")
    arguments.add_argument("--old", type=Path, help="a model of that kind, already trained on naics/train.csv")
    given = arguments.parse_args()
    naics, revision = given.data / "naics", given.data / "naics-revision"
    options, edition = ["--label", "code", "--model", given.model], ["--taxonomy", revision / "taxonomy-2017.csv"]
    with tempfile.TemporaryDirectory() as scratch:
        old, rows = given.old or Path(scratch, "old"), Path(scratch, "rows.csv")
        if not given.old:
            run("train", naics / "train.csv", "-o", old, *options, "--taxonomy", naics / "taxonomy.csv")
        mapping = ["--mapping", revision / "2017_to_2012_NAICS.xlsx", "--old=2012 NAICS Code", "--new=2017 NAICS Code"]
        print(run("migrate", naics / "train.csv", "-o", rows, "--label=code", *mapping, *edition)[0].decode())
        for name, start in {"carried": ["--start-from", old], "afresh": []}.items():
            _, seconds = run("train", rows, "-o", Path(scratch, name), *options, *edition, *start)
            figures = json.loads(run("evaluate", Path(scratch, name), revision / "test-2017.csv", "--json")[0])
            report(model=name, path_accuracy=100 * figures["path_accuracy"], seconds=seconds)


if __name__ == "__main__":
    main()
