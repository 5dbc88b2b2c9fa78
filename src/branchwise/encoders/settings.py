"""The settings of whatever reads tokens. docs/settings.md explains each."""

from typing import Literal

from pydantic import Field

from branchwise.support.settings import CheckedSettings


class TorchSettings(CheckedSettings):
    max_len: int | None = Field(None, ge=3)
    val_test_minibatch_size: int = Field(64, ge=1)
    precision: Literal["auto", "bf16", "fp32"] = "auto"


class EncoderSettings(TorchSettings):
    encoder: str
    pooling: Literal["cls", "mean"] | None = None
    packed: bool = True
