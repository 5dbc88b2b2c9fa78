"""An exported network as a scorer. It needs neither torch nor transformers."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnxruntime
import psutil

from branchwise.encoders.settings import EncoderSettings
from branchwise.encoders.tokens import TokenReader, pad_tokens
from branchwise.labels.space import LabelSpace
from branchwise.models.neural.spelling_match import SpellingMatch
from branchwise.models.scorer import FitContext, Scorer

INPUTS, OUTPUT = ("ids", "mask"), "scores"

_FILE = "model.onnx"
_TOKENS_PER_BATCH = 512  # few enough that a layer's states stay in the processor's cache


class OnnxScorer(Scorer):
    """`graph` maps token ids and their mask, both (batch, length), to scores (batch, tree nodes)."""

    runtime = "onnx"

    def __init__(
        self, settings: Any, space: LabelSpace, reader: TokenReader, graph: bytes, spelling: SpellingMatch | None
    ) -> None:
        self.spelling = spelling
        self.settings, self.space, self.reader, self.graph = settings, space, reader, graph
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1  # whole batches run side by side, which leaves no thread waiting
        options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._threads = _usable_cores()
        self._pool = ThreadPoolExecutor(self._threads)

    @classmethod
    def create(cls, settings: Any, context: FitContext) -> Self:
        raise TypeError("An exported model cannot be trained.")

    @classmethod
    def load(cls, folder: Path, settings: Any, space: LabelSpace, device: str) -> Self:
        reader = TokenReader.load(folder, settings.max_len, framed=isinstance(settings, EncoderSettings))
        return cls(settings, space, reader, (folder / _FILE).read_bytes(), SpellingMatch.load(folder, space))

    def save(self, folder: Path) -> None:
        self.reader.save(folder)
        (folder / _FILE).write_bytes(self.graph)
        if self.spelling:
            self.spelling.save(folder)

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        tokens, scores = self.reader.ids(texts), np.empty((len(texts), len(self.space.tree)), dtype=np.float32)

        def fill(rows: np.ndarray) -> None:
            scores[rows] = self.batch_scores(*pad_tokens([tokens[row] for row in rows]))

        batches = _even_batches(np.array([len(ids) for ids in tokens]), self._threads)
        list((self._pool.map if len(batches) > 1 else map)(fill, batches))
        return self.spelling.finish(texts, scores) if self.spelling else scores

    def batch_scores(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return self._session.run([OUTPUT], dict(zip(INPUTS, (ids, mask), strict=True)))[0]


def _even_batches(lengths: np.ndarray, threads: int) -> list[np.ndarray]:
    """Rows of similar length, with about the same number of tokens in each batch, and a batch for every thread."""
    if not len(lengths):
        return []
    order, total = np.argsort(lengths, kind="stable"), lengths.sum()
    count = threads * -(-total // (threads * _TOKENS_PER_BATCH))
    middles = np.cumsum(lengths[order]) - lengths[order] // 2 - 1
    return np.split(order, np.flatnonzero(np.diff(middles * count // total)) + 1)


def _usable_cores() -> int:
    """OMP_NUM_THREADS is how users, and Ray, limit every other numerical library."""
    limit, process = os.environ.get("OMP_NUM_THREADS", ""), psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1
    return int(limit) if limit.isdigit() and int(limit) else cores
