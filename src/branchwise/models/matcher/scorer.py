"""The matcher as a scorer: it encodes every text once, and the rest is arithmetic."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.numpy import load_file, save_file
from torch import Tensor, nn

from branchwise.encoders.devices import choose_device
from branchwise.encoders.embedding import embed_tokens
from branchwise.encoders.encoder import copy_encoder, encode_batch, load_encoder, prepare_encoder, save_encoder
from branchwise.encoders.tokens import TokenReader
from branchwise.features.vectors import to_unit_length
from branchwise.labels.space import LabelSpace
from branchwise.models.matcher.fitting import MatchingProblem, describe_tree
from branchwise.models.matcher.settings import Settings
from branchwise.models.neural.scorer import NetworkScorer, Stage
from branchwise.models.neural.spelling_match import SpellingMatch
from branchwise.models.scorer import FitContext
from branchwise.support.option_names import spell
from branchwise.support.progress import Deadline, log, progress

_FILE = "matcher.safetensors"
_CHUNK = 512
_POOL_CELLS = 1 << 25  # unlabelled texts times nodes
_MOST_POOL_ROWS = 20_000


class Matcher(nn.Module):
    """Shapes: centre is (width,), directions (tree nodes, width), and biases (tree nodes,)."""

    centre: Tensor
    directions: Tensor
    biases: Tensor

    def __init__(self, encoder: Any, nodes: int, settings: Settings) -> None:
        super().__init__()
        self.encoder, self.settings, width = encoder, settings, encoder.config.hidden_size
        for name, shape in {"centre": (width,), "directions": (nodes, width), "biases": (nodes,)}.items():
            self.register_buffer(name, torch.zeros(shape))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        vectors = F.normalize(encode_batch(self.encoder, self.settings, ids, mask))
        return F.normalize(vectors - self.centre) @ self.directions.T + self.biases


class MatcherScorer(NetworkScorer):
    network: Matcher
    _problem: MatchingProblem | None = None  # kept only until the folds have been scored

    def __init__(self, settings: Settings, reader: TokenReader, encoder: Any, space: LabelSpace, device: str) -> None:
        super().__init__(settings, space, reader, Matcher(encoder, len(space.tree), settings), choose_device(device))

    @classmethod
    def create(cls, settings: Settings, context: FitContext) -> Self:
        return cls(*prepare_encoder(settings, context.sample_texts), context.training.targets.space, context.device)

    def warm_start(self, settings: Settings, context: FitContext) -> Self:
        """Only the encoder is kept, since fitting afresh takes no longer."""
        if not context.unlabelled:
            log.warning(
                "The matcher starts afresh. If it had unlabelled texts, give them again with %s.", spell("unlabelled")
            )
        encoder = copy_encoder(settings, self.reader, self.network.encoder)
        return type(self)(settings, *encoder, context.training.targets.space, context.device)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace, device: str) -> Self:
        scorer = cls(settings, *load_encoder(folder, settings), space, device)
        scorer._set_buffers(load_file(folder / _FILE))
        scorer.spelling = SpellingMatch.load(folder, space)
        return scorer

    def save(self, folder: Path) -> None:
        assert self.spelling
        save_encoder(folder, self.reader, self.network.encoder)
        save_file(
            {name: buffer.cpu().numpy() for name, buffer in self.network.named_buffers(recurse=False)}, folder / _FILE
        )
        self.spelling.save(folder)

    def node_scores(self, output: Tensor) -> Tensor:
        return output

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self._embed("texts", texts, Deadline())

    def stages(self, context: FitContext) -> Iterator[Stage]:
        """There are none: the weights are set here."""
        most = min(_MOST_POOL_ROWS, _POOL_CELLS // len(self.space.tree))
        pool = [
            context.unlabelled[row]
            for row in np.random.default_rng(context.seed).permutation(len(context.unlabelled))[:most]
        ]
        descriptions, mix = describe_tree(self.space)
        described = self._embed("taxonomy", descriptions, Deadline())
        labelled = self._embed("labelled texts", context.training.texts, Deadline())
        pooled = self._embed("unlabelled texts", pool, Deadline(context.deadline.seconds_left() / 2))
        if len(pooled) < len(context.unlabelled):
            log.info("The matcher reads %s of the unlabelled texts, drawn at random.", f"{len(pooled):,}")
        texts = [*context.training.texts, *pool[: len(pooled)]]
        problem = MatchingProblem(context.training, texts, np.vstack([labelled, pooled]), descriptions, described, mix)
        solution = problem.solve(self.settings)
        self._set_buffers({"centre": problem.centre, "directions": solution.directions, "biases": solution.biases})
        self.spelling, self._problem = solution.spelling, problem if context.folds else None
        return iter(())

    def score_out_of_fold(self, context: FitContext) -> np.ndarray:
        problem, self._problem = self._problem, None
        assert problem
        scores = np.empty((len(context.training), len(self.space.tree)), dtype=np.float32)
        for fold in context.folds:
            solution, texts = problem.solve(self.settings, without=fold), [context.training.texts[row] for row in fold]
            scores[fold] = solution.spelling.finish(
                texts, problem.vectors[fold] @ solution.directions.T + solution.biases
            )
        return scores

    def _embed(self, kind: str, texts: Sequence[str], deadline: Deadline) -> np.ndarray:
        """Of the first texts only, if the deadline comes."""
        chunks = [np.empty((0, len(self.network.centre)), dtype=np.float32)]
        with progress(f"Reading the {kind}") as report:
            for start in range(0, len(texts), _CHUNK):
                if deadline.seconds_left() < 0:
                    break
                chunks.append(
                    embed_tokens(self.network.encoder, self.settings, self.reader.ids(texts[start : start + _CHUNK]))
                )
                report((start + _CHUNK) / len(texts))
        return to_unit_length(np.concatenate(chunks))

    def _set_buffers(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, array in arrays.items():
            self.network.get_buffer(name).copy_(torch.from_numpy(array))
