"""DB-BHCN's settings. docs/settings.md explains each."""

from typing import ClassVar, Literal

from pydantic import Field, field_validator

from branchwise.encoders.settings import EncoderSettings
from branchwise.models.settings import NetworkSettings


class Settings(EncoderSettings, NetworkSettings):
    STRUCTURE = frozenset({"encoder", "pooling", "hidden_nonlinear"})
    SEARCH_SPACE: ClassVar = {
        "encoder_lr": ("log", [3e-05, 0.0004]),
        "classifier_lr": ("log", [0.0002, 0.004]),
        "dropout": ("uniform", [0, 0.4]),
        "token_dropout": ("uniform", [0, 0.3]),
        "label_smoothing": ("uniform", [0, 0.2]),
        "lambda_h": ("uniform", [0, 1]),
    }

    encoder: str = Field("distilbert/distilbert-base-uncased", min_length=1)
    encoder_lr: float = Field(2e-4, gt=0)
    classifier_lr: float = Field(1e-3, gt=0)
    dropout: float = Field(0.1, ge=0, lt=1)
    hidden_nonlinear: Literal["relu", "tanh"] = "relu"
    lambda_l: float = Field(1.0, ge=0)
    gamma_l: float = Field(-0.1, ge=-1, le=1)
    lambda_h: float = Field(0.7, ge=0)
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    head_epochs: int | None = Field(None, ge=0)
    head_lr: float = Field(1e-2, gt=0)
    freeze_embeddings: bool = True
    frozen_layers: int | None = Field(None, ge=0)
    keep_optimizer: bool = False

    @field_validator("hidden_nonlinear", mode="before")
    @classmethod
    def _published_spelling(cls, value: object) -> object:
        return "tanh" if value == "tanhh" else value
