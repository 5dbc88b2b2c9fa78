"""The settings that models share, and the messages for wrong ones."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from branchwise.errors import InputError, nearest, quoted


class ModelSettings(BaseModel):
    """A setting that is None is chosen from the size and shape of the data."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    STRUCTURE: ClassVar[frozenset[str]]  # the settings that give the weights their meaning

    node_names: bool = True

    @classmethod
    def parsed(cls, values: Mapping[str, Any]) -> Self:
        for key in values:
            if key not in cls.model_fields:
                guess = nearest(str(key), cls.model_fields)
                raise InputError(
                    f"This model has no setting {quoted(key)}. Its settings are: {', '.join(sorted(cls.model_fields))}."
                    + (f"\nDid you mean {guess}?" if guess else "")
                )
        try:
            return cls(**values)
        except ValidationError as error:
            problems = (
                f"The setting {problem['loc'][0]} cannot be {quoted(problem['input'])}. "
                f"{problem['msg'].replace('Input', 'It', 1).removeprefix('Value error, ')}."
                for problem in error.errors()
            )
            raise InputError("\n".join(problems)) from None

    def continued(self, values: Mapping[str, Any]) -> Self:
        """For a run that starts from a model with these settings. Its length follows from the new rows."""
        kept = self.model_dump(exclude={"epochs", "head_epochs", "train_minibatch_size"})
        new = self.parsed(kept | dict(values))
        for key in sorted(self.STRUCTURE):
            if getattr(new, key) != kept[key]:
                raise InputError(
                    f"The setting {key} cannot change under --start-from: the model's weights are for "
                    f"{quoted(kept[key], 200)}. Leave it out, or train afresh."
                )
        return new

    def with_defaults(self, **defaults: Any) -> Self:
        """A copy in which those of the named settings that the user left open have the given values."""
        given = self.model_dump(exclude_unset=True, exclude_none=True)
        return self.model_copy(update={key: value for key, value in defaults.items() if key not in given})


class TorchSettings(ModelSettings):
    max_len: int | None = Field(None, ge=3)
    val_test_minibatch_size: int = Field(64, ge=1)
    precision: Literal["auto", "bf16", "fp32"] = "auto"


class EncoderSettings(TorchSettings):
    encoder: str
    pooling: Literal["cls", "mean"] | None = None
    packed: bool = True


class NetworkSettings(TorchSettings):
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
