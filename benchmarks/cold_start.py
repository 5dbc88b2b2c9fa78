"""Models from a taxonomy, unlabelled texts, and few labels or none, beside the usual ways with the same encoder."""

import logging
import random
import time
from pathlib import Path

import numpy as np
from measuring import Labelled, parser, peak_gib, read, remember_vectors, report
from sklearn.linear_model import LogisticRegression

import branchwise
from branchwise.labels.taxonomy import Taxonomy, with_ancestors

SETS = ["clinc150", "naics", "onet-soc", "walmart", "hscodecomp", "germeval"]
POOL_ROWS = 5000


def paths_of(label: str) -> list[tuple[str, ...]]:
    return [tuple(path.split(" > ")) for path in label.split(" | ")]


def load_set(folder: Path) -> tuple[Path | Taxonomy, Labelled, Labelled]:
    """The taxonomy, the pool with its hidden labels, and the test rows. Without a train.csv, those are the pool."""
    test = read(folder / "test.csv")
    train = read(folder / "train.csv") if (folder / "train.csv").exists() else test
    drawn = random.Random(0).sample(range(len(train.texts)), min(POOL_ROWS, len(train.texts)))
    pool = Labelled([train.texts[row] for row in drawn], [train.labels[row] for row in drawn], None)
    if (folder / "taxonomy.csv").exists():
        return folder / "taxonomy.csv", pool, test
    return Taxonomy.from_paths(path for label in train.labels for path in paths_of(label)), pool, test


def score(test: Labelled, answers: list[list[tuple[str, ...]]]) -> float:
    """Path accuracy or, with several paths, micro-F1."""
    pairs = [
        (with_ancestors(paths_of(label)), with_ancestors(paths))
        for label, paths in zip(test.labels, answers, strict=True)
    ]
    if test.multi_path:
        return (
            200
            * sum(len(truth & found) for truth, found in pairs)
            / sum(len(truth) + len(found) for truth, found in pairs)
        )
    return 100 * sum(truth == found for truth, found in pairs) / len(pairs)


def score_model(model: branchwise.Classifier, test: Labelled) -> float:
    return score(test, [[node.path for node in answer.predicted] for answer in model.predict(test.texts)])


def without_labels(folder: Path) -> branchwise.Classifier:
    taxonomy, pool, test = load_set(folder)
    started = time.perf_counter()
    model = branchwise.train(taxonomy=taxonomy, unlabelled=pool.texts, paths="multi" if test.multi_path else "single")
    minutes, gib, matcher = (time.perf_counter() - started) / 60, peak_gib(), model._bundle.members["matcher"]
    leaves = [node.path for node, is_leaf in zip(model.taxonomy, model.taxonomy.is_leaf, strict=True) if is_leaf]
    nearest = (matcher.embed(test.texts) @ matcher.embed([path[-1].replace("_", " ") for path in leaves]).T).argmax(
        axis=1
    )
    figures = model.evaluate(test.texts, test.labels)
    report(
        data=folder.name,
        encoder=matcher.settings.encoder,
        branchwise=score_model(model, test),
        cosine=score(test, [[leaves[leaf]] for leaf in nearest]),
        calibration_error=100 * figures["calibration_error"] if "calibration_error" in figures else None,
        minutes=minutes,
        gib=gib,
    )
    return model


def with_labels(folder: Path, start: branchwise.Classifier, sizes: list[int], pick: bool, setfit: bool) -> None:
    taxonomy, pool, test = load_set(folder)

    def train(rows: list[int], purpose: str = "") -> branchwise.Classifier:
        records = [{"text": pool.texts[row], "label": pool.labels[row], "sampled_for": purpose} for row in rows]
        return branchwise.train(
            records, taxonomy=taxonomy, unlabelled=pool.texts, paths="multi" if test.multi_path else None
        )

    embed = start._bundle.members["matcher"].embed
    for size in sizes:
        head = LogisticRegression(C=30, max_iter=300).fit(embed(pool.texts[:size]), pool.labels[:size])
        frozen = score(test, list(map(paths_of, head.predict(embed(test.texts)))))
        report(
            data=folder.name, random_labels=size, branchwise=score_model(train(list(range(size))), test), frozen=frozen
        )
    if pick:
        model, picked = start, []
        for _ in range(3):
            picked += [
                row["source_position"]
                for row in branchwise.sample(pool.texts, purpose="learning", model=model, rows=100)
            ]
            model = train(picked, "learning")
        report(data=folder.name, picked_labels=len(picked), branchwise=score_model(model, test))
    if setfit:
        encoder = start.manifest["members"][0]["settings"]["encoder"]
        report(data=folder.name, random_labels=300, setfit=score(test, run_setfit(encoder, pool, test.texts, 300)))


def run_setfit(encoder: str, pool: Labelled, texts: list[str], size: int) -> list[list[tuple[str, ...]]]:
    from setfit import SetFitModel

    model, (labels, numbers) = SetFitModel.from_pretrained(encoder), np.unique(pool.labels[:size], return_inverse=True)
    train_setfit(model, pool.texts[:size], numbers.tolist())
    return [paths_of(labels[number]) for number in model.predict(texts).tolist()]


def train_setfit(model: object, texts: list[str], numbers: list[int]) -> None:
    import tempfile

    from datasets import Dataset
    from setfit import Trainer, TrainingArguments

    with tempfile.TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            scratch, num_iterations=5, save_strategy="no", report_to="none", show_progress_bar=False
        )
        Trainer(model=model, args=arguments, train_dataset=Dataset.from_dict({"text": texts, "label": numbers})).train()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("names", nargs="*", default=SETS)
    arguments.add_argument("--labels", type=int, nargs="*", default=[100, 300, 1000], help="random rows to label")
    arguments.add_argument("--pick", nargs="*", default=SETS[:2], help="the sets on which to pick 300 rows too")
    arguments.add_argument("--setfit", action="store_true", help="also run SetFit, which must be installed")
    given = arguments.parse_args()
    logging.disable(logging.WARNING)
    for name in given.names:
        with remember_vectors():  # only later models gain by it, and those are not timed
            start = without_labels(given.data / name)
            if (given.data / name / "train.csv").exists():
                with_labels(given.data / name, start, given.labels, name in given.pick, given.setfit)


if __name__ == "__main__":
    main()
