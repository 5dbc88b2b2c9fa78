"""DB-BHCN as a scorer: building it, its two training stages, and its files."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_model, save_model
from torch import Tensor, nn

from branchwise.features.tokens import TokenReader
from branchwise.label_space import LabelSpace, Targets
from branchwise.models.bhcn.hierarchy import PerLevelHierarchy
from branchwise.models.bhcn.losses import hierarchical_loss, local_loss
from branchwise.models.bhcn.network import Bhcn, encoder_layers
from branchwise.models.bhcn.settings import Settings
from branchwise.models.devices import chosen_device, training_precision
from branchwise.models.encoder import load_encoder, new_encoder, save_encoder
from branchwise.models.focal import focal_balanced_loss
from branchwise.models.network import NetworkScorer, Stage, prior_logits, trained_parameters
from branchwise.models.scorer import Job, Rows
from branchwise.progress import Deadline, progress

_HEAD_FILE = "head.safetensors"
_HEAD_ROWS = 100_000  # bounds the memory of the cached vectors
_HEAD_BATCH = 256
_VECTOR_CHUNK = 1024


class BhcnScorer(NetworkScorer):
    network: Bhcn

    def __init__(
        self, settings: Settings, space: LabelSpace, reader: TokenReader, encoder: Any, device: torch.device
    ) -> None:
        self.hierarchy = PerLevelHierarchy(space.tree)
        level_sizes = space.tree.level_sizes if space.multi_path else self.hierarchy.level_sizes
        super().__init__(settings, space, reader, Bhcn(encoder, level_sizes, settings), device)
        self._node_of = self.tensor(np.concatenate(self.hierarchy.node_of))
        self._parent_of = [self.tensor(parents) for parents in self.hierarchy.parent_of]

    @classmethod
    def create(cls, settings: Settings, job: Job) -> Self:
        fit, space, device = job.fit, job.fit.targets.space, chosen_device(job.device)
        torch.manual_seed(job.seed)
        settings, reader, encoder = new_encoder(settings, fit.texts)
        settings = settings.with_defaults(
            epochs=5 if len(fit) < 50_000 else 3,
            train_minibatch_size=64 if len(fit) >= 2000 else 16,
            head_epochs=max(10, math.ceil(200 / math.ceil(len(fit) / _HEAD_BATCH))),
            frozen_layers=len(encoder_layers(encoder)) // 3,
        )
        scorer = cls(settings, space, reader, encoder, device)
        if space.multi_path:
            priors = prior_logits(fit).split(space.tree.level_sizes)
            for layer, prior in zip(scorer.network.head.fc_layers, priors, strict=True):
                layer.get_parameter("bias").data.copy_(prior)
        return scorer

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace, device: str) -> Self:
        scorer = cls(settings, space, *load_encoder(folder, settings), chosen_device(device))
        load_model(scorer.network.head, folder / _HEAD_FILE)
        return scorer

    def save(self, folder: Path) -> None:
        save_encoder(folder, self.reader, self.network.encoder)
        save_model(self.network.head, str(folder / _HEAD_FILE))

    def node_scores(self, output: list[Tensor]) -> Tensor:
        if self.space.multi_path:
            return torch.cat(output, dim=1)
        by_class = torch.cat([level.log_softmax(dim=1) for level in output], dim=1)
        return by_class.new_zeros(len(by_class), len(self.space.tree)).index_add_(1, self._node_of, by_class)

    def stages(self, fit: Rows, rng: np.random.Generator, deadline: Deadline) -> Iterator[Stage]:
        settings, network = self.settings, self.network
        fit = fit.with_node_names() if settings.node_names else fit
        tokens = self.reader.ids(fit.texts)
        if settings.head_epochs:
            yield self._head_stage(tokens, fit.targets, rng, deadline)

        def losses(module: nn.Module, rows: np.ndarray) -> dict[str, Tensor]:
            batch = self.batch([self.reader.thinned(tokens[row], settings.token_dropout, rng) for row in rows])
            return self._losses(module(*batch), fit.targets[rows])

        rates = {
            "encoder_lr": (settings.encoder_lr, trained_parameters(network.encoder)),
            "classifier_lr": (settings.classifier_lr, trained_parameters(network.head)),
        }
        lengths = np.array([len(ids) for ids in tokens])
        yield Stage("Training", network, rates, losses, lengths, settings.epochs, settings.train_minibatch_size)

    def _head_stage(
        self, tokens: list[np.ndarray], targets: Targets, rng: np.random.Generator, deadline: Deadline
    ) -> Stage:
        """The head alone, on vectors computed once: an untrained head's gradients would damage the encoder."""
        chosen = rng.permutation(len(tokens))[:_HEAD_ROWS]
        vectors = self._vectors([tokens[row] for row in chosen], deadline)
        head, settings = self.network.head, self.settings
        return Stage(
            "Training the head",
            head,
            {"head_lr": (settings.head_lr, trained_parameters(head))},
            lambda module, rows: self._losses(module(vectors[rows]), targets[chosen[rows]]),
            np.ones(len(vectors)),
            settings.head_epochs,
            _HEAD_BATCH,
            final=False,
        )

    @torch.no_grad()
    def _vectors(self, tokens: list[np.ndarray], deadline: Deadline) -> Tensor:
        """Of the first rows only, when all would take over half of the time left."""
        vectors = torch.empty(len(tokens), self.network.encoder.config.hidden_size, device=self.device)
        kept_back = deadline.seconds_left() / 2
        with progress("Reading the texts") as report, training_precision(self.device, self.settings.precision):
            for start in range(0, len(tokens), _VECTOR_CHUNK):
                if start and deadline.seconds_left() < kept_back:
                    return vectors[:start]
                for rows, ids, mask in self.batches_by_length(tokens[start : start + _VECTOR_CHUNK]):
                    vectors[start + rows] = self.network.vectors(ids, mask)
                report((start + _VECTOR_CHUNK) / len(tokens))
        return vectors

    def _losses(self, logits: list[Tensor], targets: Targets) -> dict[str, Tensor]:
        settings = self.settings
        if self.space.multi_path:
            positive, unknown = self.tensor(targets.positive), self.tensor(targets.unknown)
            focal = focal_balanced_loss(torch.cat(logits, dim=1), positive, settings.beta, unknown)
            return {"focal": focal * len(self.space.tree)}  # per row: a mean over many nodes sinks to Adam's epsilon
        levels = [level.log_softmax(dim=1) for level in logits]
        classes = self.tensor(self.hierarchy.classes_of[targets.end])
        return {
            "local": settings.lambda_l * local_loss(levels, classes, settings.gamma_l, settings.label_smoothing),
            "hierarchical": settings.lambda_h * hierarchical_loss(levels, classes, self._parent_of),
        }
