"""HiDilated's settings. docs/settings.md explains each."""

from typing import ClassVar, Literal

from pydantic import Field

from branchwise.models.settings import NetworkSettings

HEAD_WIDTH = 32


class Settings(NetworkSettings):
    STRUCTURE = frozenset(
        {"embeddings", "hidden_size", "text_size", "bottleneck", "node_size", "readout"}
        | {"gru", "attention", "mgdc", "gcn", "direct_path", "token_scores"}
    )
    SEARCH_SPACE: ClassVar = {
        "lr": ("log", [0.0005, 0.005]),
        "embedding_lr": ("log", [0.002, 0.03]),
        "dropout": ("uniform", [0.1, 0.5]),
        "token_dropout": ("uniform", [0, 0.4]),
        "beta": ("uniform", [0, 3]),
    }

    embeddings: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    hidden_size: int = Field(128, ge=HEAD_WIDTH, multiple_of=HEAD_WIDTH)
    text_size: int = Field(256, ge=1)
    bottleneck: int = Field(64, ge=0)
    node_size: int = Field(16, ge=1)
    readout: Literal["node", "dense"] = "node"
    dropout: float = Field(0.2, ge=0, lt=1)
    lr: float = Field(2e-3, gt=0)
    embedding_lr: float = Field(1e-2, gt=0)
    lambda_1: float | None = Field(None, ge=0)
    lambda_2: float | None = Field(None, ge=0)
    lambda_path: float = Field(1.0, ge=0)
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    gru: bool = True
    attention: bool = True
    mgdc: bool = True
    gcn: bool = True
    label_branch: bool = True
    direct_path: bool = True
    token_scores: bool = True
