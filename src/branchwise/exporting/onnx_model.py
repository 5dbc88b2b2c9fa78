"""A model whose networks are ONNX graphs, checked against the original."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from branchwise.bundle.folder import Bundle
from branchwise.decisions.error_control import NO_EVIDENCE
from branchwise.encoders.tokens import pad_tokens
from branchwise.evaluation.metrics import Scoreboard
from branchwise.exporting.int8 import quantize
from branchwise.exporting.onnx_graph import TRACED_ROWS, trace_graph
from branchwise.models.neural.onnx import OnnxScorer
from branchwise.models.neural.scorer import NetworkScorer
from branchwise.prediction.evaluate import Example
from branchwise.prediction.predict import PredictOptions, decide, score_members, windows
from branchwise.support.errors import InputError
from branchwise.support.progress import log
from branchwise.training.calibrate import proved_again

_LARGEST_GRAPH = 2**31 - 1  # bytes; the limit of the file format
_TOLERANCE = 1e-3  # of a node's score, which is in logits
_PROBES = 48


def exported(parts: Bundle, int8: bool, check: Sequence[Example]) -> Bundle:
    """A row of `check` may have an empty label. The record `export` says how the result compares."""
    if any(scorer.runtime for scorer in parts.members.values()):
        raise InputError("This model is already exported. Export the model that it was made from.")
    networks = {name: scorer for name, scorer in parts.members.items() if isinstance(scorer, NetworkScorer)}
    if not networks:
        log.info("This model needs no torch as it is, so it is copied.")
    new = replace(parts, members=parts.members | {name: _convert(name, one, int8) for name, one in networks.items()})
    rows = [row for row in check if row.text.strip()]
    record = {"int8": int8 and bool(networks), **_comparison(parts, new, rows or _probes(parts))}
    record["checked_on"] = "data" if rows else "probes"
    if record["int8"]:
        try:
            if not any(row.label for row in rows):
                raise InputError("Labelled rows under --check would prove it again.")
            new = proved_again(new, rows)
        except InputError as error:
            log.warning("--max-error is withdrawn until you run `branchwise calibrate`. %s", error)
            new = replace(new, control=NO_EVIDENCE)
    return replace(new, training=new.training | {"export": record})


def _convert(name: str, scorer: NetworkScorer, int8: bool) -> OnnxScorer:
    log.info("Exporting %s.", name)
    if sum(one.nbytes for one in scorer.network.state_dict().values()) > 0.99 * _LARGEST_GRAPH:
        raise InputError(f"The weights of {name} are past an ONNX file's limit of 2 GiB. Use a smaller encoder.")
    graph = trace_graph(name, scorer)
    converted = OnnxScorer(scorer.settings, scorer.space, scorer.reader, graph.SerializeToString())
    _require_same_scores(name, scorer, converted)
    if not int8:
        return converted
    quantize(graph)
    return OnnxScorer(scorer.settings, scorer.space, scorer.reader, graph.SerializeToString())


def _require_same_scores(name: str, original: NetworkScorer, converted: OnnxScorer) -> None:
    """At shapes that were not traced, from one short text to the longest that the model reads."""
    words = " ".join(original.space.names()).split() * original.reader.max_len
    for lengths in ([0], [1], [2, 1], [original.reader.max_len, 3, 17], range(1, 2 * TRACED_ROWS)):
        texts = [" ".join(words[row : row + length]) for row, length in enumerate(lengths)]
        ids, mask = pad_tokens(original.reader.ids(texts))
        try:
            found = converted.batch_scores(ids, mask)
            problem = "" if np.allclose(found, original.scores(texts), _TOLERANCE, _TOLERANCE) else "its scores differ"
        except Exception as error:  # ONNX Runtime's errors share no base class
            problem = str(error).splitlines()[0]
        if problem:
            raise InputError(
                f"The export of {name} fails on {len(ids)} texts of {ids.shape[1]} tokens ({problem}), "
                "so nothing was written. Use the model as it is, or train it with a BERT-family encoder."
            )


def _probes(parts: Bundle) -> list[Example]:
    taxonomy = parts.decider.space.taxonomy
    nodes = taxonomy.nodes[:: max(1, len(taxonomy) // _PROBES)]
    return [Example(" ".join([*node.path, node.description or ""]), (), "") for node in nodes]


def _comparison(original: Bundle, new: Bundle, rows: Sequence[Example]) -> dict[str, Any]:
    """Each list has the original's figure, and then the export's."""
    space, decider, models = original.decider.space, original.decider, (original, new)
    boards, seconds, same, gap = [Scoreboard(space, space.partial) for _ in models], [0.0, 0.0], 0, 0.0
    for window in windows(original, rows, lambda row: row.text):
        texts, paths, probabilities = [row.text for row in window], [], []
        for number, model in enumerate(models):
            started, scores = time.perf_counter(), score_members(model, texts)
            answers = [reply.answer for reply in decide(decider, texts, scores, PredictOptions())]
            seconds[number] += time.perf_counter() - started
            paths.append([{one.path for one in answer.predicted} for answer in answers])
            probabilities.append(decider.probabilities(scores))
            for row, answer in zip(window, answers, strict=True):
                if row.label:
                    boards[number].add(row.label, answer)
        same += sum(before == after for before, after in zip(*paths, strict=True))
        gap = max(gap, float(np.abs(probabilities[0] - probabilities[1]).max()))
    figures = {"rows": len(rows), "same_answers": same / len(rows), "largest_gap": gap}
    scored = ("path_accuracy", "micro_f1") if boards[0].rows else ()
    pairs = {name: [board.figures()[name] for board in boards] for name in scored}
    return figures | pairs | {"rows_per_second": [round(len(rows) / one) for one in seconds]}
