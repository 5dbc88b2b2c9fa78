"""Branchwise, with no options, beside the usual tools on every data set. Needs the `bench` extra."""

import functools
import hashlib
import inspect
import json
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import peers
from measuring import Labelled, parser, read, report, show_progress
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import branchwise
from branchwise.prediction.predict import score_members


def scores(test: Labelled, answers: peers.Labels) -> dict[str, float]:
    """By scikit-learn, the same way for every tool."""
    both = [[peers.nodes_of(row) for row in rows] for rows in ([one.split(" | ") for one in test.labels], answers)]
    marks = MultiLabelBinarizer(sparse_output=True).fit([*both[0], *both[1]])
    truth, found = map(marks.transform, both)
    f1 = {f"{mean}_f1": 100 * f1_score(truth, found, average=mean) for mean in ("micro", "macro")}
    return {"path_accuracy": 100 * accuracy_score(truth, found), **f1}


def peer_figures(name: str, train: Labelled, test: Labelled, cache: Path) -> dict[str, float]:
    """Run again only when the data or the peers' code has changed."""
    digest = hashlib.sha256(repr((train, test, inspect.getsource(peers))).encode()).hexdigest()
    file = cache / f"{name}-{digest[:16]}.json"
    if not file.exists():
        started, answers = time.perf_counter(), peers.PEERS[name](train, test.texts)
        figures = {**scores(test, answers), "minutes": (time.perf_counter() - started) / 60} if answers else {}
        cache.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(figures))
    return json.loads(file.read_text())


def own_figures(folder: Path, train: Labelled, test: Labelled, save: Path | None) -> dict[str, Any]:
    started = time.perf_counter()
    model = branchwise.train(train.texts, train.labels, groups=train.groups)
    minutes = (time.perf_counter() - started) / 60
    if save:
        model.save(save / folder.name, overwrite=True)
    score_once = functools.cache(
        lambda texts: score_members(model._bundle, texts)
    )  # the test rows are answered three ways
    with patch("branchwise.prediction.predict.score_members", lambda _, texts: score_once(tuple(texts))):
        return {"minutes": minutes, **answer_figures(folder, model, test)}


def answer_figures(folder: Path, model: branchwise.Classifier, test: Labelled) -> dict[str, Any]:
    answers = model.predict(test.texts)
    figures = scores(test, [[" > ".join(one.path) for one in answer.predicted] for answer in answers])
    if not model.multi_path:
        figures["calibration_error"] = 100 * model.evaluate(test.texts, test.labels)["calibration_error"]
        surest = sorted(zip(answers, test.labels, strict=True), key=lambda pair: -pair[0].confidence)
        wrong = 0
        for accepted, (answer, label) in enumerate(surest, 1):
            wrong += " > ".join(answer.path) != label
            if wrong <= 0.05 * accepted:
                figures["share_in_hindsight"] = 100 * accepted / len(surest)
    promised = model.evaluate(test.texts, test.labels, max_error=0.05)
    figures |= {name: 100 * rate for name, rate in promised.items() if name.startswith(("complete_", "partial_"))}
    if (folder / "out-of-scope.csv").exists():
        strays = model.predict(read(folder / "out-of-scope.csv").texts, max_error=0.02)
        figures["out_of_scope_held_back"] = 100 * sum(one.status != "complete" for one in strays) / len(strays)
    return figures | {"members": [member["model"] for member in model.manifest["members"]]}


def main() -> None:
    arguments, tools = parser(__doc__), ["branchwise", *peers.PEERS]
    arguments.add_argument("names", nargs="*", help="the data sets; by default all")
    arguments.add_argument("--tools", nargs="+", choices=tools, default=tools)
    arguments.add_argument("--cache", type=Path, default=Path(__file__).with_name(".cache"))
    arguments.add_argument("--save", type=Path, help="keep Branchwise's models in this folder")
    given = arguments.parse_args()
    show_progress()
    for name in given.names or sorted(file.parent.name for file in given.data.glob("*/train.csv")):
        train, test = (read(given.data / name / f"{part}.csv") for part in ("train", "test"))
        for tool in given.tools:
            if tool == "branchwise":
                report(data=name, tool=tool, **own_figures(given.data / name, train, test, given.save))
            else:
                report(data=name, tool=tool, **peer_figures(tool, train, test, given.cache))


if __name__ == "__main__":
    main()
