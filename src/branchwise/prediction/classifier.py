"""The trained object that users hold: a taxonomy, scorers and their calibration."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.bundle.folder import load_model, save_model
from branchwise.data.corpus import Corpus
from branchwise.data.options import DataOptions
from branchwise.data.reader import DataReader, FilePath, is_file_path
from branchwise.decisions.answers import Answer
from branchwise.decisions.replies import PredictOptions
from branchwise.evaluation.breakdown import Breakdown
from branchwise.evaluation.comparison import Comparison
from branchwise.evaluation.evaluate import evaluate_replies, warn_of_unknown_labels
from branchwise.evaluation.metrics import TOP_K, Scoreboard
from branchwise.evaluation.verdict import PromiseCheck
from branchwise.io.cells import join_columns
from branchwise.io.tables.objects import labelled_table, text_rows
from branchwise.io.tables.table import Source
from branchwise.labels.taxonomy import Taxonomy, with_ancestors
from branchwise.prediction.index_answers import look_up_index
from branchwise.prediction.predict import (
    check_predict_options,
    predict_table,
    predict_texts,
    score_members,
    scoring_windows,
)
from branchwise.support.atomic import check_new_file
from branchwise.support.errors import InputError, format_count
from branchwise.support.option_names import spell
from branchwise.support.progress import log


class Classifier:
    """Made by `branchwise.train` or `branchwise.load`.

    `texts` is strings, or records or a DataFrame with the model's text columns.
    """

    def __init__(self, bundle: Bundle, *, saves: bool = True, name: str = "The model") -> None:
        self._bundle, self._saves, self._name = bundle, saves, name

    @property
    def taxonomy(self) -> Taxonomy:
        """The nodes, each with a `path`, an `id` and a `description`."""
        return self._bundle.taxonomy

    @property
    def multi_path(self) -> bool:
        return self._bundle.space.multi_path

    @property
    def manifest(self) -> dict[str, Any]:
        """The settings, the data options and the record of training."""
        return self._bundle.manifest()

    @property
    def proof_rows(self) -> int:
        """How many independent rows stand behind `max_error`."""
        return self._bundle.control.rows

    def __repr__(self) -> str:
        return f"Classifier({' + '.join(self._bundle.members)}, {self.taxonomy})"

    def predict(
        self, texts: Any, *, top_k: int | None = None, max_error: float | None = None, under: Any = None
    ) -> list[Answer]:
        """One answer for each text. With `top_k`, each also has the next `top_k - 1` alternatives.

        With `max_error`, an answer is complete, partial or unsure, whichever keeps that error rate. `under` has
        one label for each text, or None: the answer lies at or below that node.
        """
        bundle = self._bundle
        options = check_predict_options(bundle, top_k=top_k, max_error=max_error, under=under is not None)
        if under is None:
            return [reply.answer for reply in predict_texts(bundle, self._join(texts), options)]
        table = labelled_table(texts, under, None, bundle.options.text, "under")
        return [reply.answer for _, reply in predict_table(bundle, table, options)]

    def predict_proba(self, texts: Any) -> np.ndarray:
        """Shape (rows, nodes), in the order of `taxonomy`. The row of an empty text is all zeros."""
        bundle, texts = self._bundle, self._join(texts)
        probabilities = np.zeros((len(texts), len(self.taxonomy)), dtype=np.float32)
        filled = (row for row, text in enumerate(texts) if text.strip())
        for rows in scoring_windows(bundle, filled, texts.__getitem__):
            probabilities[rows] = bundle.decider.probabilities(score_members(bundle, [texts[row] for row in rows]))
        for row, label in look_up_index(bundle, texts).items():
            probabilities[row] = 0
            probabilities[row, [self.taxonomy.index[path] for path in with_ancestors(label)]] = 1
        return probabilities

    def evaluate(
        self,
        texts: Any,
        labels: Any = None,
        *,
        max_error: float | None = None,
        threshold: float | None = None,
        baseline: "Classifier | None" = None,
        report: FilePath | None = None,
        overwrite: bool = False,
        **reading: Any,
    ) -> dict[str, Any]:
        """The figures of `branchwise evaluate --json`. With `threshold`, every node above it counts as predicted.

        Without `labels`, `texts` is a file or a table that has them. `report` names a page to write.
        """
        if not isinstance(baseline, Classifier | None):
            raise InputError("baseline must be a model. Open its folder with branchwise.load.")
        if report and threshold is not None:
            raise InputError(f"A report is about the model's own answers, so it cannot go with {spell('threshold')}.")
        if report:
            check_new_file(Path(report), overwrite, texts)
        bundle, reader = self._bundle, DataReader(**reading)
        options = check_predict_options(bundle, top_k=max(TOP_K), threshold=threshold, max_error=max_error)
        options = replace(options, claims=options.claims or bool(report))
        data_options = reader.options(replace(bundle.options, group=None))  # new rows may have no groups
        table, comparison = reader.open(texts, labels, data_options), None
        if baseline:
            predict = baseline._predict_same_rows(reader, texts, labels, data_options, PredictOptions(None, threshold))
            comparison = Comparison(bundle.space, data_options.partial, baseline.taxonomy), predict
        windows = reader.read_labelled(table, data_options, self.taxonomy, to_prove=max_error is not None)
        breakdown = Breakdown(bundle.space, data_options.partial) if report else None
        figures = evaluate_replies(
            Scoreboard(
                bundle.space,
                data_options.partial,
                None if max_error is None else PromiseCheck(max_error, bundle.control.counts),
            ),
            windows if max_error is None else _warn_of_training_rows(bundle, windows),
            lambda corpus: predict_texts(bundle, corpus.texts, options),
            *(breakdown, comparison),
        )
        warn_of_unknown_labels(figures)
        if report and breakdown:
            from branchwise.evaluation.report import write_report  # plotly is slow to import

            write_report(Path(report), breakdown, figures, bundle.training_rows, self._name, table.origin)
        return figures

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Of several processes that trained the model together, only the first writes it."""
        if self._saves:
            save_model(self._bundle, Path(path), overwrite)

    def _join(self, texts: Any) -> list[str]:
        return list(map(join_columns, text_rows(texts, self._bundle.options.text)))

    def _predict_same_rows(
        self, reader: DataReader, data: Any, labels: Any, others: DataOptions, options: PredictOptions
    ) -> Callable[[Corpus], Iterable[Answer]]:
        """For rows that another model has read under the options `others`, which may name other text columns."""
        columns, rows = reader.options(self._bundle.options).text, None
        if columns != others.text:
            if is_file_path(data) and Source(Path(data)).is_stdin:
                raise InputError("The two models read different columns, so DATA is read twice. Give a file.")
            rows = reader.open(data, labels, replace(others, text=columns)).rows_with_texts()

        def predict(corpus: Corpus) -> Iterable[Answer]:
            texts = corpus.texts
            if rows:
                texts = [next(join_columns(cells) for row, cells in rows if row.line == line) for line in corpus.lines]
            return (reply.answer for reply in predict_texts(self._bundle, texts, options))

        return predict


def load(path: FilePath, *, device: str = "auto") -> Classifier:
    """Open a model folder. Needs no network."""
    return Classifier(load_model(Path(path), device), name=Path(path).resolve().name)


def bundle_of(model: Classifier | FilePath, device: str = "auto", option: str = "model") -> Bundle:
    if not isinstance(model, Classifier | str | os.PathLike):
        raise InputError(f"{option} must be a model, or its folder.")
    return model._bundle if isinstance(model, Classifier) else load_model(Path(model), device)


def _warn_of_training_rows(bundle: Bundle, windows: Iterable[Corpus]) -> Iterator[Corpus]:
    """A new file repeats some old texts, so they count. When most do, it is likely the old file."""
    rows = trained = 0
    for corpus in windows:
        rows, trained = rows + len(corpus), trained + int(bundle.seen.contains(bundle.seen.trained_on, corpus).sum())
        yield corpus
    if trained > rows / 2:
        log.warning(
            "The texts of %s trained the model. If they are the same rows, the verdict flatters it.",
            format_count(trained, "row"),
        )
