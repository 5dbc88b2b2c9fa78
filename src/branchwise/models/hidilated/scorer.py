"""HiDilated as a scorer: building it, its training stage, and its files."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from branchwise.data.corpus import Corpus
from branchwise.encoders.devices import choose_device
from branchwise.encoders.tokens import TokenReader
from branchwise.labels.space import LabelSpace, Targets
from branchwise.models.hidilated.gcn import top_down_priors
from branchwise.models.hidilated.label_branch import (
    LabelBranch,
    joint_loss,
    matching_loss,
    nearer_own_label,
    sample_pairs,
)
from branchwise.models.hidilated.network import HiDilated
from branchwise.models.hidilated.node_head import refuse_large_head
from branchwise.models.hidilated.path_loss import PathLoss
from branchwise.models.hidilated.settings import Settings
from branchwise.models.hidilated.token_scores import FORMAT_1_NAME_SCORE
from branchwise.models.hidilated.vocabulary import tokenizer_and_table
from branchwise.models.hidilated.warm_start import copy_weights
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
from branchwise.support.limits import HIDILATED_MAX_LEN

_FILE = "weights.safetensors"
_BATCH = 32
_STEPS = 300  # the fewest that small data sets get
_TOKENS = 10_000_000  # read in all epochs together: much text needs fewer passes
_MULTI_PATH = {"lr": 1e-3, "embedding_lr": 5e-3, "text_size": 512, "token_dropout": 0.25}


class HiDilatedScorer(NetworkScorer):
    network: HiDilated
    label_branch: LabelBranch | None = None

    @classmethod
    def create(cls, settings: Settings, context: FitContext) -> Self:
        space = context.training.targets.space
        settings = settings.with_defaults(**_MULTI_PATH) if space.multi_path else settings
        settings = settings.with_defaults(max_len=HIDILATED_MAX_LEN, train_minibatch_size=_BATCH)
        assert settings.max_len and settings.train_minibatch_size
        refuse_large_head(len(space.tree), settings)
        torch.manual_seed(context.seed)
        tokenizer, table, _ = tokenizer_and_table(settings.embeddings, [*context.training.texts, *_names(space)])
        reader = TokenReader(tokenizer, settings.max_len, framed=False)
        settings = settings.with_defaults(
            epochs=_epochs(reader.ids(context.training.texts), settings.train_minibatch_size)
        )
        return cls._build(settings, reader, table, context)

    def warm_start(self, settings: Settings, context: FitContext) -> Self:
        assert context.start
        settings = settings.with_defaults(max_len=self.reader.max_len, train_minibatch_size=_BATCH)
        assert settings.max_len and settings.train_minibatch_size
        reader = self.reader.with_max_len(settings.max_len)
        settings = settings.with_defaults(
            epochs=warm_start_epochs(math.ceil(len(context.training) / settings.train_minibatch_size))
        )
        refuse_large_head(len(context.start.source), settings)
        torch.manual_seed(context.seed)
        table = self.network.embedding.weight.detach().to("cpu", copy=True)
        scorer = self._build(settings, reader, table, context)
        copy_weights(self.network, scorer.network, context.start.source)
        return scorer

    @classmethod
    def _build(cls, settings: Settings, reader: TokenReader, table: Tensor, context: FitContext) -> Self:
        corpus, space, device = context.training, context.training.targets.space, choose_device(context.device)
        settings = settings.with_defaults(lambda_1=1 / len(space.tree), lambda_2=1 / len(space.tree))
        named = torch.stack([table[torch.from_numpy(ids)].sum(dim=0) for ids in reader.ids(_names(space))])
        priors = top_down_priors(space.tree.parent, corpus.targets.counts())
        network = HiDilated(table, named, space.tree.parent, priors, settings)
        network.head.bias.data.copy_(prior_logits(corpus))
        scorer = cls(settings, space, reader, network, device)
        if settings.label_branch:
            scorer.label_branch = LabelBranch(named, space.tree.parent, priors, settings.text_size).to(device)
        return scorer

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace, device: str) -> Self:
        assert settings.max_len
        weights, nodes = load_file(folder / _FILE), len(space.tree)
        table = torch.empty_like(weights["embedding.weight"])
        network = HiDilated(
            table, table.new_zeros(nodes, table.shape[1]), space.tree.parent, np.zeros(nodes, "f"), settings
        )
        if settings.token_scores:
            weights.setdefault("token_scores.name_score", torch.tensor(FORMAT_1_NAME_SCORE))
        network.load_state_dict(weights)
        reader = TokenReader.load(folder, settings.max_len, framed=False)
        return cls(settings, space, reader, network, choose_device(device))

    def save(self, folder: Path) -> None:
        self.reader.save(folder)
        save_file({name: tensor.cpu() for name, tensor in self.network.state_dict().items()}, folder / _FILE)

    def node_scores(self, output: tuple[Tensor, Tensor]) -> Tensor:
        return output[0]

    def stages(self, context: FitContext) -> Iterator[Stage]:
        settings, network = self.settings, self.network
        corpus = context.training.with_node_names() if settings.node_names else context.training
        tokens = self.reader.ids(corpus.texts)
        objective = _Objective(self)
        tables = [network.embedding.weight, *([network.token_scores.queries] if network.token_scores else [])]
        others = [
            parameter for parameter in trained_parameters(objective) if not any(parameter is table for table in tables)
        ]

        def losses(batch: Batch) -> dict[str, Tensor]:
            return objective(*self.drop_tokens(tokens, batch), corpus.targets[batch.rows], batch.rngs)

        rates = {"lr": (settings.lr, others), "embedding_lr": (settings.embedding_lr, tables)}
        lengths = np.array([len(ids) for ids in tokens])
        yield Stage(
            "Training",
            objective,
            rates,
            losses,
            lengths,
            corpus.weights,
            settings.epochs,
            settings.train_minibatch_size,
        )

    @torch.inference_mode()
    def diagnostics(self, rows: Corpus, rng: np.random.Generator) -> dict[str, float]:
        """Near a half, the label branch has collapsed."""
        if self.label_branch is None:
            return {}
        self.network.eval()
        nearer = []
        for batch, ids, mask in self.batches_by_length(self.reader.ids(rows.texts)):
            texts, labels = self.label_branch(self.network(ids, mask)[1])
            nearer.append(nearer_own_label(texts, labels, rows.targets[batch], rng))
        return {"nearer_own_label": torch.cat(nearer).float().mean().item()}


def _names(space: LabelSpace) -> list[str]:
    return [name.replace("_", " ") for name in space.names()]


def _epochs(tokens: Sequence[np.ndarray], batch_size: int) -> int:
    by_tokens = min(6, max(3, round(_TOKENS / sum(map(len, tokens)))))
    return min(40, max(by_tokens, math.ceil(_STEPS / math.ceil(len(tokens) / batch_size))))


class _Objective(nn.Module):
    """The network with what only training needs. Gives the weighted loss terms, all multiplied by the node count."""

    def __init__(self, scorer: HiDilatedScorer) -> None:
        super().__init__()
        self.network, self.label_branch = scorer.network, scorer.label_branch
        self.settings, self.tensor = scorer.settings, scorer.tensor
        wanted = self.settings.lambda_path and not scorer.space.multi_path
        self.path_loss = PathLoss(scorer.space, self.settings.label_smoothing).to(scorer.device) if wanted else None

    def forward(
        self, ids: Tensor, mask: Tensor, targets: Targets, rngs: list[np.random.Generator]
    ) -> dict[str, Tensor]:
        settings, (logits, text) = self.settings, self.network(ids, mask)
        positive, unknown, nodes = self.tensor(targets.positive), self.tensor(targets.unknown), logits.shape[1]
        terms = {"focal": nodes * focal_balanced_loss(logits, positive, settings.beta, unknown)}
        if self.label_branch is not None:
            (texts, labels), pairs = self.label_branch(text), self.tensor(sample_pairs(targets, rngs))
            terms["joint"] = nodes * settings.lambda_1 * joint_loss(texts, labels, pairs)
            terms["match"] = nodes * settings.lambda_2 * matching_loss(texts, labels, pairs)
        if self.path_loss is not None:
            terms["path"] = settings.lambda_path * self.path_loss(logits, positive | unknown)
        return terms
