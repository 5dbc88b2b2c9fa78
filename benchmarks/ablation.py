"""What each part of HiDilated is worth: three seeds on a fixed subset of debtags' training rows."""

import zlib
from statistics import mean, stdev

from measuring import parser, read, report

import branchwise

VARIANTS = {
    "whole": {},
    "no MGDC": {"mgdc": False},
    "no attention": {"attention": False},
    "no GCN": {"gcn": False},
    "no label branch": {"label_branch": False},
    "plain cross-entropy": {"beta": 0},
}
SEEDS = (0, 1, 2)
SHORTENED = {"epochs": 4, "max_len": 64}
TRAINED_ROWS, SCORED_ROWS = 3000, 2000


def main() -> None:
    rows = read(parser(__doc__).parse_args().data / "debtags" / "train.csv")
    # In the order of a hash of their group, so that the two ends share none.
    ordered = sorted(
        zip(rows.texts, rows.labels, rows.groups, strict=True), key=lambda row: zlib.crc32(row[2].encode())
    )
    texts, labels, groups = zip(*ordered[:TRAINED_ROWS], strict=True)
    scored = list(zip(*ordered[-SCORED_ROWS:], strict=True))[:2]
    for name, change in VARIANTS.items():
        runs = []
        for seed in SEEDS:
            model = branchwise.train(
                texts, labels, model="hidilated", groups=groups, seed=seed, settings=SHORTENED | change
            )
            runs.append(model.evaluate(*scored) | {"seconds": model.manifest["training_seconds"]})
        figures = {}
        for rate in ("micro_f1", "macro_f1"):
            values = [100 * run[rate] for run in runs]
            figures |= {rate: mean(values), f"{rate}_deviation": stdev(values)}
        report(variant=name, **figures, seconds=round(mean(run["seconds"] for run in runs)))


if __name__ == "__main__":
    main()
