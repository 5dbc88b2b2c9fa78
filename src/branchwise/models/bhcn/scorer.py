"""DB-BHCN as a scorer: building it, its two training stages, and its files."""

import json
import math
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, load_model, save_file, save_model
from torch import Tensor

from branchwise.data.corpus import Corpus
from branchwise.encoders.devices import choose_device
from branchwise.encoders.embedding import embed_tokens
from branchwise.encoders.encoder import copy_encoder, load_encoder, prepare_encoder, save_encoder
from branchwise.encoders.tokens import TokenReader
from branchwise.labels.space import LabelSpace, Targets
from branchwise.models.bhcn.hierarchy import PerLevelHierarchy
from branchwise.models.bhcn.losses import hierarchical_loss, local_loss
from branchwise.models.bhcn.network import Bhcn, encoder_layers
from branchwise.models.bhcn.settings import Settings
from branchwise.models.bhcn.warm_start import copy_head_weights
from branchwise.models.neural.focal import focal_balanced_loss
from branchwise.models.neural.scorer import (
    Batch,
    NetworkScorer,
    Stage,
    prior_logits,
    trained_parameters,
    warm_start_epochs,
)
from branchwise.models.scorer import FitContext

_HEAD_FILE, _OPTIMIZER_FILE, _HIERARCHY_FILE = "head.safetensors", "optimizer.safetensors", "hierarchy.json"
_HEAD_ROWS = 100_000  # bounds the memory of the cached vectors
_HEAD_BATCH = 256


class BhcnScorer(NetworkScorer):
    """The head's classes follow from the tree, unless a checkpoint brought its own `hierarchy`."""

    network: Bhcn

    def __init__(
        self,
        settings: Settings,
        space: LabelSpace,
        reader: TokenReader,
        encoder: Any,
        device: torch.device,
        hierarchy: PerLevelHierarchy | None = None,
    ) -> None:
        tree, self._imported = space.tree, hierarchy is not None
        self.hierarchy = hierarchy or PerLevelHierarchy.of_tree(tree)
        self.node_of = self.hierarchy.nodes_in(tree)  # per level, the node of each of the head's outputs
        if space.multi_path:
            self.node_of = [np.arange(level.start, level.stop) for level in tree.levels]
        super().__init__(settings, space, reader, Bhcn(encoder, list(map(len, self.node_of)), settings), device)
        self._parent_of = [parents.to(device) for parents in self.hierarchy.parent_of]
        self._classes_in = self.tensor(_classes_in(self.node_of, tree.is_leaf))

    @classmethod
    def create(cls, settings: Settings, context: FitContext) -> Self:
        torch.manual_seed(context.seed)
        return cls._build(*prepare_encoder(settings, context.training.texts), context)

    def warm_start(self, settings: Settings, context: FitContext) -> Self:
        assert context.start
        torch.manual_seed(context.seed)
        settings = settings.with_defaults(train_minibatch_size=_batch_size(context))
        steps = math.ceil(len(context.training) / (settings.train_minibatch_size or 1))
        settings = settings.with_defaults(
            epochs=warm_start_epochs(steps),
            head_epochs=_head_epochs(context, 3) * bool((context.start.source < 0).any()),
        )
        scorer = self._build(settings, *copy_encoder(settings, self.reader, self.network.encoder), context)
        sources = [context.start.source[nodes] for nodes in scorer.node_of]
        copy_head_weights(self.network.head, self.node_of, scorer.network.head, sources)
        return scorer

    @classmethod
    def _build(cls, settings: Settings, reader: TokenReader, encoder: Any, context: FitContext) -> Self:
        corpus, space = context.training, context.training.targets.space
        settings = settings.with_defaults(
            epochs=5 if len(corpus) < 50_000 else 3,
            train_minibatch_size=_batch_size(context),
            head_epochs=_head_epochs(context, 10),
            frozen_layers=len(encoder_layers(encoder)) // 3,
        )
        scorer = cls(settings, space, reader, encoder, choose_device(context.device))
        if space.multi_path:
            priors = prior_logits(corpus).split(space.tree.level_sizes)
            for layer, prior in zip(scorer.network.head.fc_layers, priors, strict=True):
                layer.get_parameter("bias").data.copy_(prior)
        return scorer

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace, device: str) -> Self:
        file = folder / _HIERARCHY_FILE
        hierarchy = PerLevelHierarchy.from_dict(json.loads(file.read_bytes())) if file.exists() else None
        scorer = cls(settings, space, *load_encoder(folder, settings), choose_device(device), hierarchy)
        load_model(scorer.network.head, folder / _HEAD_FILE)
        if (folder / _OPTIMIZER_FILE).exists():
            scorer.moments = load_file(folder / _OPTIMIZER_FILE)
        return scorer

    def save(self, folder: Path) -> None:
        save_encoder(folder, self.reader, self.network.encoder)
        save_model(self.network.head, str(folder / _HEAD_FILE))
        if self.moments:
            save_file(
                {name: tensor.cpu().contiguous() for name, tensor in self.moments.items()}, folder / _OPTIMIZER_FILE
            )
        if self._imported:
            (folder / _HIERARCHY_FILE).write_text(json.dumps(self.hierarchy.to_dict(matrices=False)), encoding="utf-8")

    @property
    def keeps_optimizer(self) -> bool:
        return self.settings.keep_optimizer

    def node_scores(self, output: list[Tensor]) -> Tensor:
        if self.space.multi_path:
            return torch.cat(output, dim=1)
        by_class = F.pad(torch.cat([level.log_softmax(dim=1) for level in output], dim=1), (0, 1))
        return by_class.index_select(1, self._classes_in.flatten()).unflatten(1, self._classes_in.shape).sum(dim=1)

    def stages(self, context: FitContext) -> Iterator[Stage]:
        settings, network = self.settings, self.network
        corpus = context.training.with_node_names() if settings.node_names else context.training
        tokens = self.reader.ids(corpus.texts)
        if settings.head_epochs:
            yield self._head_stage(tokens, corpus, context.seed)

        def losses(batch: Batch) -> dict[str, Tensor]:
            return self._losses(network(*self.drop_tokens(tokens, batch)), corpus.targets[batch.rows])

        rates = {
            "encoder_lr": (settings.encoder_lr, trained_parameters(network.encoder)),
            "classifier_lr": (settings.classifier_lr, trained_parameters(network.head)),
        }
        lengths = np.array([len(ids) for ids in tokens])
        yield Stage(
            "Training", network, rates, losses, lengths, corpus.weights, settings.epochs, settings.train_minibatch_size
        )

    def _head_stage(self, tokens: list[np.ndarray], corpus: Corpus, seed: int) -> Stage:
        """The head alone, on vectors computed once: an untrained head's gradients would damage the encoder."""
        chosen = np.random.default_rng(seed).permutation(len(tokens))[:_HEAD_ROWS]
        head, settings = self.network.head, self.settings
        return Stage(
            "Training the head",
            head,
            {"head_lr": (settings.head_lr, trained_parameters(head))},
            lambda batch: self._losses(head(batch.cached), corpus.targets[chosen[batch.rows]]),
            np.ones(len(chosen)),
            corpus.weights[chosen],
            settings.head_epochs,
            _HEAD_BATCH,
            final=False,
            cached=lambda rows: embed_tokens(self.network.encoder, settings, [tokens[row] for row in chosen[rows]]),
        )

    @cached_property
    def _classes_of(self) -> Tensor:
        """Shape (tree nodes, levels). An inner node is a partial label, and has no stop leaf then."""
        return self.hierarchy.encode(node.path for node in self.space.tree).to(self.device)

    def _losses(self, logits: list[Tensor], targets: Targets) -> dict[str, Tensor]:
        settings = self.settings
        if self.space.multi_path:
            positive, unknown = self.tensor(targets.positive), self.tensor(targets.unknown)
            focal = focal_balanced_loss(torch.cat(logits, dim=1), positive, settings.beta, unknown)
            return {"focal": focal * len(self.space.tree)}  # per row: a mean over many nodes sinks to Adam's epsilon
        levels, classes = [level.log_softmax(dim=1) for level in logits], self._classes_of[self.tensor(targets.end)]
        return {
            "local": settings.lambda_l * local_loss(levels, classes, settings.gamma_l, settings.label_smoothing),
            "hierarchical": settings.lambda_h * hierarchical_loss(levels, classes, self._parent_of),
        }


def _classes_in(node_of: list[np.ndarray], is_leaf: np.ndarray) -> np.ndarray:
    """Shape (levels, tree nodes): the classes whose log-probabilities add up to a node's score.

    They are numbered through all levels, and one past the last means none. A leaf without padding below it, which
    only a checkpoint can have, repeats its own class, so that short and long paths compare.
    """
    none, first = sum(map(len, node_of)), 0
    table = np.full((len(node_of), len(is_leaf)), none)
    for depth, nodes in enumerate(node_of):
        table[depth] = np.where(is_leaf, table[depth - 1], none)
        table[depth, nodes[nodes >= 0]] = first + np.flatnonzero(nodes >= 0)
        first += len(nodes)
    return table


def _batch_size(context: FitContext) -> int:
    return 64 if len(context.training) >= 2000 else 16


def _head_epochs(context: FitContext, fewest: int) -> int:
    return max(fewest, math.ceil(20 * fewest / math.ceil(len(context.training) / _HEAD_BATCH)))
