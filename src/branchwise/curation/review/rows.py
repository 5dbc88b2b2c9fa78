"""The rows under review: what the file says of each, what the model says, and which come first."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from branchwise.bundle.bundle import Bundle
from branchwise.curation.audit import LABEL_PROBABILITY, SUGGESTED
from branchwise.curation.migrate import GUESSED, MIGRATION, UNMAPPED
from branchwise.curation.review.store import Decision, ReviewStore
from branchwise.curation.sheet import Column, Sheet
from branchwise.data.label_reader import LabelReader
from branchwise.data.label_writer import LabelWriter
from branchwise.data.options import DataOptions
from branchwise.data.provenance import (
    DECIDED_BY,
    DECIDERS,
    LEARNING,
    LLM,
    MACHINES,
    MODEL,
    ORIGINAL,
    PERSON,
    PROOF,
    REVIEW,
    SAMPLED_FOR,
    UNFAIR_SAMPLES,
)
from branchwise.decisions.replies import PredictOptions
from branchwise.io.writers.destination import Destination
from branchwise.labels.taxonomy import Label, deepest
from branchwise.prediction.predict import check_predict_options, predict_texts
from branchwise.support.progress import progress

_CHOICES = 5


class ReviewRows:
    """An answer has `sure`, `status`, and the `predicted` and `other` nodes, each as [number, confidence]."""

    def __init__(self, bundle: Bundle, model_digest: str, sheet: Sheet, store: ReviewStore, max_error: float | None):
        self.space, self.sheet, self.store, self.max_error = bundle.space, sheet, store, max_error
        self.writer = LabelWriter(sheet.options, self.space.taxonomy)
        options = replace(check_predict_options(bundle, top_k=_CHOICES, max_error=max_error), claims=True)
        self._answers = store.answers(model_digest, max_error, lambda: self._predict(bundle, options))
        self._deciders, self._suggested = sheet.corpus.decided_by, sheet.added_column(SUGGESTED)
        self._paths = LabelReader(DataOptions(), self.space.taxonomy)

    def answer(self, row: int) -> dict[str, Any]:
        return json.loads(self._answers[row])

    def label(self, row: int) -> Label:
        """The one in the file, unless an earlier export says that a model gave it."""
        if self._deciders[row] in MACHINES:
            return ()
        return deepest(
            self.writer.reader.read(self.sheet.corpus.written_labels[row], self.sheet.corpus.place(row)).paths
        )

    def suggested(self, row: int) -> Label:
        """By an audit."""
        reading = self._paths.read(self._suggested[row], self.sheet.corpus.place(row))
        return () if reading.unknown else reading.paths

    def chosen(self, decision: Decision) -> Label:
        """In this model's taxonomy, which may have renamed a node since."""
        finder = self.writer.reader.finder
        assert finder and decision.nodes
        renamed = (
            [] if tuple(node["path"]) in finder.taxonomy.index else finder.by_id(node["id"] or "")
            for node in decision.nodes
        )
        return deepest(
            new[0] if new else tuple(node["path"]) for node, new in zip(decision.nodes, renamed, strict=True)
        )

    def in_order(self) -> list[int]:
        """An audit or a sample keeps its own order, and a migration's open rows come first. Then the least sure."""
        sheet = self.sheet
        rows = [row for row, text in enumerate(sheet.corpus.texts) if text.strip() and self._deciders[row] != PERSON]
        for row in rows:
            self.label(row)  # a label that cannot be read is reported now, and not in the page
        if any(sheet.added_column(LABEL_PROBABILITY)) or (
            self.max_error is None and {*sheet.corpus.sampled_for} <= {PROOF, LEARNING}
        ):
            return rows
        flagged = [kind in {GUESSED, UNMAPPED} for kind in sheet.added_column(MIGRATION)]
        keys = {}
        for row in rows:
            answer = self.answer(row)
            if flagged[row] or self.max_error is None or answer["status"] != "complete":
                keys[row] = not flagged[row], answer["sure"]
        return sorted(keys, key=keys.__getitem__)

    def export(self, destination: Destination) -> list[str]:
        """Gives who decided each row: nobody, where the model's answer is not complete."""
        sheet, taxonomy = self.sheet, self.space.taxonomy
        decided = {decision.row: decision for decision in self.store.decisions() if decision.nodes}
        by_id = self.writer.writes_ids(sheet.corpus.written_labels)
        labels: dict[int, Sequence[str]] = {}
        deciders = []
        for row in range(len(sheet)):
            if row in decided:
                label, decider = self.chosen(decided[row]), PERSON
            elif self._deciders[row] == LLM and self.writer.reader.split_paths(sheet.corpus.written_labels[row]):
                deciders.append(LLM)
                continue
            elif self.label(row):
                deciders.append(PERSON if self._deciders[row] == PERSON else ORIGINAL)
                continue
            elif (answer := self.answer(row))["status"] == "complete":
                label, decider = tuple(taxonomy[node].path for node, _ in answer["predicted"]), MODEL
            else:
                label, decider = (), ""
            labels[row] = self.writer.cells(label, by_id)
            deciders.append(decider)
        more = self._more_columns(deciders, {row: self.chosen(decision) for row, decision in decided.items()})
        sheet.rewrite(destination, labels, [Column(DECIDED_BY, str, deciders, ("", *DECIDERS)), *more])
        return deciders

    def _more_columns(self, deciders: list[str], decided: Mapping[int, Label]) -> list[Column]:
        """The least sure come first, so the rows that got their first label are no fair sample unless all did."""
        corpus = self.sheet.corpus
        all_real = all(
            decider in {PERSON, ORIGINAL} for decider, text in zip(deciders, corpus.texts, strict=True) if text.strip()
        )
        purposes = [
            purpose or REVIEW * (row in decided and not all_real and not self.label(row))
            for row, purpose in enumerate(corpus.sampled_for)
        ]
        return [Column(SAMPLED_FOR, str, purposes, ("", PROOF, *UNFAIR_SAMPLES))] * any(purposes)

    def _predict(self, bundle: Bundle, options: PredictOptions) -> Iterator[str]:
        index = self.space.taxonomy.index
        with progress("Predicting") as report:
            for row, reply in enumerate(predict_texts(bundle, self.sheet.corpus.texts, options), 1):
                nodes = {"predicted": reply.full.predicted, "other": reply.full.alternatives or ()}
                ranked = {name: [(index[node.path], node.confidence) for node in part] for name, part in nodes.items()}
                sure = reply.claim.confidence if reply.claim else 0
                yield json.dumps({"sure": sure, "status": reply.answer.status, **ranked})
                report(row / len(self.sheet))
