"""The share of test rows that is complete at an error rate, beside the best that hindsight could have accepted."""

import statistics
import time

import numpy as np
from measuring import Labelled, parser, read, report

import branchwise


def share_in_hindsight(answers: list[branchwise.Answer], test: Labelled, rate: float) -> float:
    surest = sorted(zip(answers, test.labels, strict=True), key=lambda pair: -pair[0].confidence)
    wrong = np.cumsum([" > ".join(answer.path) != label for answer, label in surest])
    accepted = np.arange(1, len(wrong) + 1)
    return float(accepted[wrong <= rate * accepted].max(initial=0) / len(wrong))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("names", nargs="+", help="single-path data sets")
    arguments.add_argument("--model", default="auto")
    arguments.add_argument("--seeds", type=int, default=1)
    arguments.add_argument("--rate", type=float, default=0.05)
    arguments.add_argument("--tell", action="store_true", help="give the rate to train, as its --max-error")
    arguments.add_argument("--save", help="keep the last model in this folder")
    given = arguments.parse_args()
    for name in given.names:
        train, test = (read(given.data / name / f"{part}.csv") for part in ("train", "test"))
        ratios = []
        for seed in range(given.seeds):
            started, told = time.perf_counter(), {"max_error": given.rate} if given.tell else {}
            model = branchwise.train(train.texts, train.labels, model=given.model, seed=seed, **told)
            minutes = (time.perf_counter() - started) / 60
            answers, figures = model.predict(test.texts), model.evaluate(test.texts, test.labels, max_error=given.rate)
            accuracy = np.mean([" > ".join(one.path) == label for one, label in zip(answers, test.labels, strict=True)])
            hindsight = share_in_hindsight(answers, test, given.rate)
            ratios.append(100 * figures["complete_share"] / hindsight)
            rates = {"accuracy": accuracy, "hindsight": hindsight}
            rates |= {key: figures.get(key, 0.0) for key in ("complete_share", "complete_error")}
            percentages = {key: 100 * float(rate) for key, rate in rates.items()}
            report(data=name, seed=seed, **percentages, of_hindsight=ratios[-1], minutes=minutes)
            if given.save:
                model.save(given.save, overwrite=True)
        report(data=name, median_of_hindsight=statistics.median(ratios), seeds_with_nothing=ratios.count(0))


if __name__ == "__main__":
    main()
