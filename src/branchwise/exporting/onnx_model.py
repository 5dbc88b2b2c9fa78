"""A model whose networks are ONNX graphs, checked against the original."""

import time
from dataclasses import replace
from typing import Any, cast

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.data.corpus import Corpus
from branchwise.data.options import DataOptions
from branchwise.decisions.error_control import NO_EVIDENCE
from branchwise.decisions.replies import PredictOptions, decide
from branchwise.encoders.tokens import pad_tokens
from branchwise.evaluation.metrics import Scoreboard
from branchwise.exporting.int8 import quantize
from branchwise.exporting.onnx_graph import TRACED_ROWS, trace_graph
from branchwise.labels.taxonomy import Taxonomy
from branchwise.models.neural.onnx import OnnxScorer
from branchwise.models.neural.scorer import NetworkScorer
from branchwise.models.registry import model_entry
from branchwise.prediction.predict import score_members, scoring_windows
from branchwise.support.errors import InputError
from branchwise.support.option_names import spell, spell_command
from branchwise.support.progress import log
from branchwise.training.calibrate import prove_again

_LARGEST_GRAPH = 2**31 - 1  # bytes; the limit of the file format
_TOLERANCE = 1e-3  # of a node's score, which is in logits
_PROBES = 48


def export_to_onnx(bundle: Bundle, int8: bool, check: Corpus, options: DataOptions | None = None) -> Bundle:
    """The rows of `check` may have no labels. The record `export` says how the result compares."""
    if bundle.is_exported:
        raise InputError("This model is already exported. Export the model that it was made from.")
    networks = [name for name in bundle.members if model_entry(name).exports_as == "onnx"]
    if not networks:
        log.info("This model needs no torch as it is, so it is copied.")
    converted = {name: _convert(name, cast(NetworkScorer, bundle.members[name]), int8) for name in networks}
    new = replace(bundle, members=bundle.members | converted)
    check = check.subset([row for row, text in enumerate(check.texts) if text.strip()])
    record = {"int8": int8 and bool(networks), **_compare(bundle, new, check or _make_probes(bundle.taxonomy))}
    record["checked_on"] = "data" if check else "probes"
    if record["int8"]:
        try:
            if not any(check.labels):
                raise InputError(f"Labelled rows under {spell('check')} would prove it again.")
            new = prove_again(new, check, options or bundle.options)
        except InputError as error:
            log.warning("%s is withdrawn until you run %s. %s", spell("max_error"), spell_command("calibrate"), error)
            new = replace(new, control=NO_EVIDENCE).with_record(automation=[])
    return new.with_record(export=record)


def _convert(name: str, scorer: NetworkScorer, int8: bool) -> OnnxScorer:
    log.info("Exporting %s.", name)
    if sum(tensor.nbytes for tensor in scorer.network.state_dict().values()) > 0.99 * _LARGEST_GRAPH:
        raise InputError(f"The weights of {name} are past an ONNX file's limit of 2 GiB. Use a smaller encoder.")
    graph = trace_graph(name, scorer)
    converted = OnnxScorer(scorer.settings, scorer.space, scorer.reader, graph.SerializeToString(), scorer.spelling)
    _require_same_scores(name, scorer, converted)
    if not int8:
        return converted
    quantize(graph)
    return OnnxScorer(scorer.settings, scorer.space, scorer.reader, graph.SerializeToString(), scorer.spelling)


def _require_same_scores(name: str, original: NetworkScorer, converted: OnnxScorer) -> None:
    """At shapes that were not traced, from one short text to the longest that the model reads."""
    words = " ".join(original.space.names()).split() * original.reader.max_len
    for lengths in ([0], [1], [2, 1], [original.reader.max_len, 3, 17], range(1, 2 * TRACED_ROWS)):
        texts = [" ".join(words[row : row + length]) for row, length in enumerate(lengths)]
        ids, mask = pad_tokens(original.reader.ids(texts))
        try:
            scores = converted.batch_scores(ids, mask)
            problem = (
                ""
                if np.allclose(scores, original.network_scores(texts), _TOLERANCE, _TOLERANCE)
                else "its scores differ"
            )
        except Exception as error:  # ONNX Runtime's errors share no base class
            problem = str(error).splitlines()[0]
        if problem:
            raise InputError(
                f"The export of {name} fails on {len(ids)} texts of {ids.shape[1]} tokens ({problem}), "
                "so nothing was written. Use the model as it is, or train it with a BERT-family encoder."
            )


def _make_probes(taxonomy: Taxonomy) -> Corpus:
    nodes = taxonomy.nodes[:: max(1, len(taxonomy) // _PROBES)]
    return Corpus([" ".join([*node.path, node.description or ""]) for node in nodes])


def _compare(original: Bundle, new: Bundle, rows: Corpus) -> dict[str, Any]:
    """Each list has the original's figure, and then the export's."""
    space, decider, models = original.space, original.decider, (original, new)
    boards, seconds, same, gap = [Scoreboard(space, space.partial) for _ in models], [0.0, 0.0], 0, 0.0
    for window in scoring_windows(original, range(len(rows)), rows.texts.__getitem__):
        texts, paths, probabilities = [rows.texts[row] for row in window], [], []
        for number, model in enumerate(models):
            started, scores = time.perf_counter(), score_members(model, texts)
            answers = [reply.answer for reply in decide(decider, texts, scores, PredictOptions())]
            seconds[number] += time.perf_counter() - started
            paths.append([{node.path for node in answer.predicted} for answer in answers])
            probabilities.append(decider.probabilities(scores))
            for row, answer in zip(window, answers, strict=True):
                if rows.labels[row]:
                    boards[number].add(rows.labels[row], answer)
        same += sum(before == after for before, after in zip(*paths, strict=True))
        gap = max(gap, float(np.abs(probabilities[0] - probabilities[1]).max()))
    figures = {"rows": len(rows), "same_answers": same / len(rows), "largest_gap": gap}
    scored = ("path_accuracy", "micro_f1") if boards[0].rows else ()
    pairs = {name: [board.figures()[name] for board in boards] for name in scored}
    return figures | pairs | {"rows_per_second": [round(len(rows) / node) for node in seconds]}
