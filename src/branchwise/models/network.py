"""What a network gives the training loop, and how every network scores texts."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from branchwise.features.tokens import TokenReader, padded
from branchwise.label_space import LabelSpace
from branchwise.models.scorer import Rows, Scorer
from branchwise.progress import Deadline


@dataclass(frozen=True)
class Stage:
    """Some epochs of training. `losses` takes the module and row numbers, and gives weighted terms by name."""

    title: str
    module: nn.Module
    rates: dict[str, tuple[float, list[nn.Parameter]]]  # by the name of the setting
    losses: Callable[[nn.Module, np.ndarray], dict[str, Tensor]]
    lengths: np.ndarray  # tokens in each row
    epochs: int
    batch_size: int
    final: bool = True  # only the final stage is watched on choose rows


class NetworkScorer(Scorer):
    """`network` maps token ids and their mask, both (batch, length), to what `node_scores` reads."""

    def __init__(
        self, settings: Any, space: LabelSpace, reader: TokenReader, network: nn.Module, device: torch.device
    ) -> None:
        self.settings, self.space, self.reader, self.device = settings, space, reader, device
        self.network = network.to(device).eval()

    @abstractmethod
    def stages(self, fit: Rows, rng: np.random.Generator, deadline: Deadline) -> Iterator[Stage]:
        """Each stage is trained before the next is asked for."""

    @abstractmethod
    def node_scores(self, output: Any) -> Tensor:
        """Shape (batch, tree nodes)."""

    def diagnostics(self, rows: Rows, rng: np.random.Generator) -> dict[str, float]:
        """Figures, on held-out rows, that show whether the network's parts have trained."""
        return {}

    @torch.inference_mode()
    def scores(self, texts: Sequence[str]) -> np.ndarray:
        self.network.eval()
        scores = np.empty((len(texts), len(self.space.tree)), dtype=np.float32)
        for rows, ids, mask in self.batches_by_length(self.reader.ids(texts)):
            scores[rows] = self.node_scores(self.network(ids, mask)).float().cpu().numpy()
        return scores

    def batches_by_length(self, tokens: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, Tensor, Tensor]]:
        """Row numbers, token ids and mask."""
        order, size = np.argsort([len(ids) for ids in tokens], kind="stable"), self.settings.val_test_minibatch_size
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            yield rows, *self.batch([tokens[row] for row in rows])

    def batch(self, tokens: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        ids, mask = padded(tokens)
        return self.tensor(ids), self.tensor(mask)

    def tensor(self, array: np.ndarray | sparse.csr_array) -> Tensor:
        return torch.from_numpy(array if isinstance(array, np.ndarray) else array.toarray()).to(self.device)


def trained_parameters(*modules: nn.Module) -> list[nn.Parameter]:
    return [parameter for module in modules for parameter in module.parameters() if parameter.requires_grad]


def prior_logits(fit: Rows) -> Tensor:
    """Shape (tree nodes,): the log-odds of each node. Starting there spares the first epochs from learning "no"."""
    return torch.logit(torch.from_numpy((fit.targets.counts() + 0.5) / (len(fit) + 1))).float()
