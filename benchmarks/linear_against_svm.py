"""The linear model beside TF-IDF with a flat linear SVM, both fitted on the same rows and n-grams."""

import time
from collections.abc import Callable
from typing import Any

from measuring import Labelled, parser, read, report
from peers import tfidf
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import branchwise
from branchwise.data.splitting import split_rows
from branchwise.labels.space import LabelSpace


def timed(work: Callable[..., Any], *arguments: Any, runs: int = 1, **named: Any) -> tuple[Any, float]:
    """The result, and the seconds of the fastest run."""
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        result = work(*arguments, **named)
        seconds.append(time.perf_counter() - started)
    return result, min(seconds)


def flat_svm(texts: list[str], labels: list[str]) -> Any:
    return make_pipeline(tfidf(Labelled(texts, labels, None), min_df=1), LinearSVC(C=0.5)).fit(texts, labels)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("names", nargs="*", default=["clinc150", "naics", "walmart"])
    given = arguments.parse_args()
    for name in given.names:
        train, test = (read(given.data / name / f"{part}.csv") for part in ("train", "test"))
        ours, our_seconds = timed(branchwise.train, train.texts, train.labels, model="linear")
        paths = [(tuple(label.split(" > ")),) for label in train.labels]
        fit = split_rows(train.texts, None, LabelSpace.from_labels(ours.taxonomy, paths).targets(paths), 0).fit
        assert len(fit) == ours.manifest["rows"]["fit"]
        svm, svm_seconds = timed(flat_svm, [train.texts[row] for row in fit], [train.labels[row] for row in fit])
        for model, seconds, label_of in (
            (ours, our_seconds, lambda one: " > ".join(one.path)),
            (svm, svm_seconds, str),
        ):
            answers, predicting = timed(model.predict, test.texts, runs=3)
            right = sum(label_of(answer) == label for answer, label in zip(answers, test.labels, strict=True))
            report(
                data=name,
                model="linear" if model is ours else "svm",
                path_accuracy=100 * right / len(answers),
                training_seconds=seconds,
                predicted_rows_per_second=round(len(answers) / predicting),
            )


if __name__ == "__main__":
    main()
