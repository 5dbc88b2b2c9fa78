"""What a network gives the training loop, and how every network scores texts."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from branchwise.data.corpus import Corpus
from branchwise.encoders.devices import explain_out_of_memory
from branchwise.encoders.tokens import TokenReader, batches_by_length, pad_tokens
from branchwise.labels.space import LabelSpace
from branchwise.models.neural.spelling_match import SpellingMatch
from branchwise.models.scorer import FitContext, Scorer

_STEPS_TO_GO_ON, _EPOCHS_TO_GO_ON = 100, 5


@dataclass(frozen=True)
class Batch:
    """Row numbers, the seed of their step and, in a stage that has them, their cached vectors."""

    rows: np.ndarray
    seed: tuple[int, ...] = (0,)
    cached: Tensor | None = None

    @cached_property
    def rngs(self) -> list[np.random.Generator]:
        """One for each row, so that its draws do not depend on how the batch is divided."""
        return [np.random.default_rng([*self.seed, row + 1]) for row in self.rows.tolist()]


@dataclass(frozen=True)
class Stage:
    """Some epochs of training. `losses` gives weighted terms by name, each a mean over the batch's rows."""

    title: str
    module: nn.Module
    rates: dict[str, tuple[float, list[nn.Parameter]]]  # by the name of the setting
    losses: Callable[[Batch], dict[str, Tensor]]
    lengths: np.ndarray  # tokens in each row
    weights: np.ndarray  # of each row's loss
    epochs: int
    batch_size: int
    final: bool = True  # only the final stage is watched on validation rows
    cached: Callable[[np.ndarray], np.ndarray] | None = None  # from row numbers to vectors, computed once


class NetworkScorer(Scorer):
    """`network` maps token ids and their mask, both (batch, length), to what `node_scores` reads."""

    moments: dict[str, Tensor] | None = None  # the optimiser's state, where it is kept
    spelling: SpellingMatch | None = None  # a step after the network

    def __init__(
        self, settings: Any, space: LabelSpace, reader: TokenReader, network: nn.Module, device: torch.device
    ) -> None:
        self.settings, self.space, self.reader, self.device = settings, space, reader, device
        self.network = network.to(device).eval()

    @abstractmethod
    def stages(self, context: FitContext) -> Iterator[Stage]:
        """Each is trained before the next is asked for. The last one's module holds every weight that changes."""

    @property
    def keeps_optimizer(self) -> bool:
        return False

    @abstractmethod
    def node_scores(self, output: Any) -> Tensor:
        """Shape (batch, tree nodes)."""

    def diagnostics(self, rows: Corpus, rng: np.random.Generator) -> dict[str, float]:
        """Figures, on held-out rows, that show whether the network's parts have trained."""
        return {}

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        scores = self.network_scores(texts)
        return self.spelling.finish(texts, scores) if self.spelling else scores

    @torch.inference_mode()
    def network_scores(self, texts: Sequence[str]) -> np.ndarray:
        self.network.eval()
        scores = np.empty((len(texts), len(self.space.tree)), dtype=np.float32)
        with explain_out_of_memory("val_test_minibatch_size", self.settings.val_test_minibatch_size):
            for rows, ids, mask in self.batches_by_length(self.reader.ids(texts)):
                scores[rows] = self.node_scores(self.network(ids, mask)).float().cpu().numpy()
        return scores

    def batches_by_length(self, tokens: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, Tensor, Tensor]]:
        """Row numbers, token ids and mask."""
        for rows, ids, mask in batches_by_length(tokens, self.settings.val_test_minibatch_size):
            yield rows, self.tensor(ids), self.tensor(mask)

    def drop_tokens(self, tokens: Sequence[np.ndarray], batch: Batch) -> tuple[Tensor, Tensor]:
        """The batch's token ids and mask, without a random share of the tokens."""
        share, pairs = self.settings.token_dropout, zip(batch.rows, batch.rngs, strict=True)
        ids, mask = pad_tokens([self.reader.drop_tokens(tokens[row], share, rng) for row, rng in pairs])
        return self.tensor(ids), self.tensor(mask)

    def tensor(self, array: np.ndarray | sparse.csr_array) -> Tensor:
        return torch.from_numpy(array if isinstance(array, np.ndarray) else array.toarray()).to(self.device)


def trained_parameters(*modules: nn.Module) -> list[nn.Parameter]:
    return [parameter for module in modules for parameter in module.parameters() if parameter.requires_grad]


def warm_start_epochs(steps_per_epoch: int) -> int:
    """For a network that is already trained: one, or a few when the rows are few."""
    return min(_EPOCHS_TO_GO_ON, math.ceil(_STEPS_TO_GO_ON / steps_per_epoch))


def prior_logits(corpus: Corpus) -> Tensor:
    return torch.from_numpy(corpus.targets.log_odds()).float()
