"""A network as an ONNX graph, for any batch size and length."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import onnx
import torch
from torch import Tensor, nn

from branchwise.models.neural.onnx import INPUTS, OUTPUT
from branchwise.models.neural.scorer import NetworkScorer
from branchwise.support.errors import InputError

TRACED_ROWS, TRACED_LENGTH = 5, 11


class _Scores(nn.Module):
    def __init__(self, scorer: NetworkScorer) -> None:
        super().__init__()
        self.network, self.node_scores = scorer.network, scorer.node_scores

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.node_scores(self.network(ids, mask)).float()


def trace_graph(name: str, scorer: NetworkScorer) -> onnx.ModelProto:
    length = min(TRACED_LENGTH, scorer.reader.max_len)
    mask = torch.arange(length) < torch.arange(length, length - TRACED_ROWS, -1).clamp(min=1)[:, None]
    free = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    with _quiet(), torch.no_grad():
        try:
            program = torch.onnx.export(
                _Scores(scorer).eval(),
                (mask.long(), mask),
                input_names=INPUTS,
                output_names=[OUTPUT],
                dynamic_shapes=(free, free),
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).strip().splitlines()[0]
            raise InputError(f"PyTorch cannot export {name}: {cause}\nTrain it with a BERT-family encoder.") from error
    assert program
    model = program.model_proto
    for part in (model.graph, *model.graph.node, *model.graph.value_info, *model.graph.input, *model.graph.output):
        del part.metadata_props[:]  # stack traces, with this machine's paths
    return model


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter's notes are about its own workings."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
