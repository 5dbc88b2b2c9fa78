"""The default model on a few random training rows, beside each of its members alone."""

import logging
import random
import statistics

from measuring import parser, read, remember_vectors, report

import branchwise
from branchwise.encoders.language import choose_encoder


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("names", nargs="*", default=["clinc150", "walmart", "germeval"])
    arguments.add_argument("--rows", type=int, nargs="+", default=[60, 200, 1000])
    arguments.add_argument("--draws", type=int, default=5)
    arguments.add_argument("--test-rows", type=int, default=1500, help="a random part of test.csv")
    given = arguments.parse_args()
    logging.disable(logging.WARNING)
    for name in given.names:
        train, test = (read(given.data / name / f"{part}.csv") for part in ("train", "test"))
        scored = random.Random(0).sample(range(len(test.texts)), min(given.test_rows, len(test.texts)))
        test_rows = [test.texts[row] for row in scored], [test.labels[row] for row in scored]
        figure = "micro_f1" if train.multi_path else "path_accuracy"
        for size in given.rows:
            scores, covered = {"auto": [], "linear": [], "prototypes": []}, 0
            for draw in range(given.draws):
                drawn = random.Random(draw).sample(range(len(train.texts)), size)
                rows = [train.texts[row] for row in drawn], [train.labels[row] for row in drawn]
                encoder = {"encoder": choose_encoder(rows[0])}
                for member in scores:
                    model = branchwise.train(*rows, model=member, settings={} if member == "linear" else encoder)
                    scores[member].append(100 * model.evaluate(*test_rows)[figure])
                    if member == "auto":
                        low, high = model.manifest["held_out"][f"{figure}_interval"]
                        covered += low <= scores[member][-1] / 100 <= high
            means = {member: statistics.mean(values) for member, values in scores.items()}
            worst = min(blend - max(alone) for blend, *alone in zip(*scores.values(), strict=True))
            report(data=name, rows=size, figure=figure, **means, worst_draw=worst, intervals_that_cover=covered)


if __name__ == "__main__":
    with remember_vectors():
        main()
