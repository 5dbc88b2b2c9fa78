"""DB-BHCN: a pretrained encoder under the branching head."""

from typing import Any

from torch import Tensor, nn

from branchwise.errors import InputError
from branchwise.models.bhcn.head import BranchingHead
from branchwise.models.bhcn.packed import can_pack, packed_states
from branchwise.models.bhcn.settings import Settings


class Bhcn(nn.Module):
    """Shapes: ids and mask are (batch, length)."""

    def __init__(self, encoder: Any, level_sizes: list[int], settings: Settings) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = BranchingHead(encoder.config.hidden_size, level_sizes, settings.dropout, settings.hidden_nonlinear)
        self.first_token = settings.pooling == "cls"
        self.packed = settings.packed and can_pack(encoder)
        _freeze(encoder, settings)

    def forward(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        return self.head(self.vectors(ids, mask))

    def vectors(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Shape (batch, width)."""
        if self.packed:
            states = packed_states(self.encoder, ids, mask, first_only=self.first_token)
        else:
            stack = self.encoder.get_encoder() if self.encoder.config.is_encoder_decoder else self.encoder
            states = stack(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        if self.first_token:
            return states[:, 0].float()
        return (states.float() * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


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
