"""DB-BHCN: a pretrained encoder under the branching head."""

from typing import Any

from torch import Tensor, nn

from branchwise.encoders.encoder import encode_batch
from branchwise.models.bhcn.head import BranchingHead
from branchwise.models.bhcn.settings import Settings
from branchwise.support.errors import InputError


class Bhcn(nn.Module):
    """Shapes: ids and mask are (batch, length)."""

    def __init__(self, encoder: Any, level_sizes: list[int], settings: Settings) -> None:
        super().__init__()
        self.encoder, self.settings = encoder, settings
        self.head = BranchingHead(encoder.config.hidden_size, level_sizes, settings.dropout, settings.hidden_nonlinear)
        _freeze(encoder, settings)

    def forward(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        return self.head(encode_batch(self.encoder, self.settings, ids, mask))


def encoder_layers(encoder: nn.Module) -> nn.ModuleList:
    """The stack of layers: in every Hugging Face encoder, the first list of modules."""
    return next((module for module in encoder.modules() if isinstance(module, nn.ModuleList)), nn.ModuleList())


def _freeze(encoder: Any, settings: Settings) -> None:
    layers = encoder_layers(encoder)
    if (settings.frozen_layers or 0) > len(layers):
        raise InputError(f"The setting frozen_layers cannot be above {len(layers)}, this encoder's number of layers.")
    frozen = [*layers[: settings.frozen_layers or 0], getattr(encoder, "pooler", None)]  # the pooler is never used
    if settings.freeze_embeddings:
        frozen.append(getattr(encoder, "embeddings", encoder.get_input_embeddings()))
    for module in frozen:
        if isinstance(module, nn.Module):
            module.requires_grad_(False)
