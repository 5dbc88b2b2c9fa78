"""The settings that models share."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from branchwise.encoders.settings import TorchSettings
from branchwise.support.errors import InputError, quote
from branchwise.support.option_names import spell
from branchwise.support.settings import CheckedSettings


class ModelSettings(CheckedSettings):
    STRUCTURE: ClassVar[frozenset[str]] = frozenset()  # the settings that give the weights their meaning
    SEARCH_SPACE: ClassVar[Mapping[str, tuple[str, Any]]] = {}  # what `tune` searches: a mode and a range for each

    node_names: bool = True

    def for_warm_start(self, values: Mapping[str, Any]) -> Self:
        """For a run that starts from a model with these settings. Its length follows from the new rows."""
        kept = self.model_dump(exclude={"epochs", "head_epochs", "train_minibatch_size"})
        new = self.parse(kept | dict(values))
        for key in sorted(self.STRUCTURE):
            if getattr(new, key) != kept[key]:
                raise InputError(
                    f"The setting {key} cannot change under {spell('start_from')}: the model's weights are for "
                    f"{quote(kept[key], 200)}. Leave it out, or train afresh."
                )
        return new


class NetworkSettings(TorchSettings, ModelSettings):
    epochs: int | None = Field(None, ge=1)
    train_minibatch_size: int | None = Field(None, ge=1)
    micro_batch_size: int | None = Field(None, ge=1)
    patience: int = Field(3, ge=1)
    schedule: Literal["linear", "constant"] = "linear"
    sort_by_length: bool = True
    weight_decay: float = Field(0.01, ge=0)
    max_grad_norm: float = Field(1.0, ge=0)
    token_dropout: float = Field(0.1, ge=0, lt=1)
    beta: float = Field(2.0, ge=0)
