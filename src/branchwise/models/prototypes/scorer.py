"""Prototypes as a scorer: one pass over the rows, with no gradient steps."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from scipy import sparse
from torch import Tensor, nn

from branchwise.data.corpus import Corpus
from branchwise.encoders.devices import choose_device
from branchwise.encoders.embedding import embed_tokens
from branchwise.encoders.encoder import copy_encoder, encode_batch, load_encoder, prepare_encoder, save_encoder
from branchwise.encoders.tokens import TokenReader
from branchwise.features.vectors import to_unit_length
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import node_texts
from branchwise.models.neural.scorer import NetworkScorer, Stage
from branchwise.models.prototypes.settings import Settings
from branchwise.models.scorer import FitContext
from branchwise.support.progress import Deadline, log, progress

_FILE = "prototypes.safetensors"
_CHUNK = 512
_SLOPE, _EVEN_ODDS = 10.0, 0.35  # from a cosine to something like a logit, for when no rows can calibrate it
_FORMAT_1_CONSTANTS = {"slope": 10.0, "even_odds": 0.35}  # model format 1 does not store them


class Prototypes(nn.Module):
    """Gives each text's unit vector. Shapes: centre is (width,), directions (tree nodes, width)."""

    centre: Tensor
    directions: Tensor
    slope: Tensor
    even_odds: Tensor

    def __init__(self, encoder: Any, nodes: int, settings: Settings) -> None:
        super().__init__()
        self.encoder, self.settings = encoder, settings
        self.register_buffer("centre", torch.zeros(encoder.config.hidden_size))
        self.register_buffer("directions", torch.zeros(nodes, encoder.config.hidden_size))
        self.register_buffer("slope", torch.tensor(_SLOPE))
        self.register_buffer("even_odds", torch.tensor(_EVEN_ODDS))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return F.normalize(encode_batch(self.encoder, self.settings, ids, mask))


class PrototypeScorer(NetworkScorer):
    network: Prototypes
    _vectors: dict[str, np.ndarray] | None = None  # by text, while they will be needed again
    _named: np.ndarray | float = 0.0  # what the names add to each direction

    def __init__(self, settings: Settings, reader: TokenReader, encoder: Any, space: LabelSpace, device: str) -> None:
        super().__init__(settings, space, reader, Prototypes(encoder, len(space.tree), settings), choose_device(device))

    @classmethod
    def create(cls, settings: Settings, context: FitContext) -> Self:
        return cls(*prepare_encoder(settings, context.training.texts), context.training.targets.space, context.device)

    def warm_start(self, settings: Settings, context: FitContext) -> Self:
        assert context.start
        encoder = copy_encoder(settings, self.reader, self.network.encoder)
        scorer, source = (
            type(self)(settings, *encoder, context.training.targets.space, context.device),
            context.start.source,
        )
        scorer.network.centre.copy_(self.network.centre)
        scorer.network.directions.copy_(self.network.directions[source] * self.tensor(source >= 0)[:, None])
        return scorer

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace, device: str) -> Self:
        scorer = cls(settings, *load_encoder(folder, settings), space, device)
        for name, value in (_FORMAT_1_CONSTANTS | load_file(folder / _FILE)).items():
            scorer.network.get_buffer(name).copy_(torch.as_tensor(value))
        return scorer

    def save(self, folder: Path) -> None:
        save_encoder(folder, self.reader, self.network.encoder)
        save_file({name: tensor.cpu() for name, tensor in self.network.named_buffers(recurse=False)}, folder / _FILE)

    def node_scores(self, output: Tensor) -> Tensor:
        return self._score_vectors(output - self.network.centre, self.network.directions)

    def _score_vectors(self, centred: Tensor, directions: Tensor) -> Tensor:
        cosines = F.normalize(centred) @ directions.T
        if self.space.multi_path:  # a mixed parent's direction is near none of its rows, and would cap its children
            for level in reversed(self.space.tree.levels[1:]):
                parents = self.tensor(self.space.tree.parent[level]).expand(cosines.shape[0], -1)
                cosines = cosines.scatter_reduce(1, parents, cosines[:, level], "amax")
        return self.network.slope * (cosines - self.network.even_odds) * self.tensor(self.space.levels_covered)

    def stages(self, context: FitContext) -> Iterator[Stage]:
        """There are none: the directions are set here. An earlier one counts for as many rows as made it."""
        rng, corpus, network = np.random.default_rng(context.seed), context.training, self.network
        self._vectors = {} if context.folds else None
        named = self._named = self._sum_names(rng, Deadline(context.deadline.seconds_left() / 2))
        centre = network.centre.cpu().numpy() if context.start else None
        sums, centre = self._centred_sums("texts", corpus.texts, _weighted_marks(corpus), rng, context.deadline, centre)
        directions = F.normalize(self.tensor(sums + named), eps=1e-3)  # rounding is no direction
        if context.start:
            now, before = (self.tensor(rows)[:, None] for rows in (corpus.targets.counts(), context.start.rows))
            directions = F.normalize((now + 1e-3) * directions + before * network.directions, eps=1e-6)
        network.centre.copy_(self.tensor(centre))
        network.directions.copy_(directions)
        return iter(())

    @torch.no_grad()
    def score_out_of_fold(self, context: FitContext) -> np.ndarray:
        """The encoder is frozen, so the vectors of training serve every fold."""
        corpus, marks = context.training, _weighted_marks(context.training)
        vectors, scores = self._embed(corpus.texts), np.empty(marks.shape, dtype=np.float32)
        for fold in context.folds:
            others = np.setdiff1d(np.arange(len(corpus)), fold)
            centre = vectors[others].mean(axis=0)
            sums = marks[others].T @ (vectors[others] - centre)
            directions = F.normalize(self.tensor(sums + self._named), eps=1e-3)
            scores[fold] = self._score_vectors(self.tensor(vectors[fold] - centre), directions).cpu().numpy()
        self._vectors = None
        return scores

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self._embed(list(texts))

    def _sum_names(self, rng: np.random.Generator, deadline: Deadline) -> np.ndarray | float:
        names, marks = _describe_nodes(self.space)
        if not (self.settings.node_names and names):
            return 0.0
        return self.settings.name_weight * self._centred_sums("names", names, marks, rng, deadline)[0]

    def _embed(self, texts: list[str]) -> np.ndarray:
        known = {} if self._vectors is None else self._vectors
        if new := [text for text in texts if text not in known]:
            vectors = embed_tokens(self.network.encoder, self.settings, self.reader.ids(new))
            known |= zip(new, to_unit_length(vectors), strict=True)
        return np.stack([known[text] for text in texts])

    def _centred_sums(
        self,
        kind: str,
        texts: list[str],
        marks: sparse.csr_array,
        rng: np.random.Generator,
        deadline: Deadline,
        centre: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Per node, the sum of its texts' vectors less `centre`, by default their mean; and that centre."""
        sums, total = np.zeros(self.network.directions.shape), np.zeros(self.network.centre.shape)
        order, read = rng.permutation(len(texts)), 0
        with progress(f"Reading the {kind}") as report:
            while read < len(texts) and (not read or deadline.seconds_left() > 0):
                chunk = order[read : read + _CHUNK]
                vectors, chunk_marks = self._embed([texts[row] for row in chunk]), marks[chunk]
                nodes = np.unique(chunk_marks.indices)
                sums[nodes] += chunk_marks[:, nodes].T @ vectors
                total += vectors.sum(axis=0)
                read += len(chunk)
                report(read / len(texts))
        if read < len(texts):
            log.warning("The time limit let the prototypes read only %.0f%% of the %s.", 100 * read / len(texts), kind)
        centre = total / read if centre is None else centre
        sums -= np.outer(marks[order[:read]].sum(axis=0), centre)
        return sums.astype(np.float32), centre.astype(np.float32)


def _describe_nodes(space: LabelSpace) -> tuple[list[str], sparse.csr_array]:
    """Each node's name and description, and marks of the shape (texts, nodes)."""
    texts = [
        ". ".join(node_texts(name, node.description)) for name, node in zip(space.names(), space.tree, strict=True)
    ]
    nodes = [node for node, text in enumerate(texts) if text]
    return [texts[node] for node in nodes], sparse.eye_array(len(texts), dtype=bool, format="csr")[nodes]


def _weighted_marks(corpus: Corpus) -> sparse.csr_array:
    return sparse.csr_array(corpus.targets.positive * corpus.weights[:, None])
