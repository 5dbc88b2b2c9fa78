"""What the benchmarks share: their arguments, the data sets, and how a result is printed."""

import argparse
import csv
import json
import logging
import resource
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

import numpy as np

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    labels: list[str]
    groups: list[str] | None

    @cached_property
    def multi_path(self) -> bool:
        return any(" | " in label for label in self.labels)


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="a folder with one folder of train.csv and test.csv per data set")
    return arguments


def read(path: Path) -> Labelled:
    """The `source` column, where there is one, holds the groups."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    groups = [row["source"] for row in rows] if "source" in rows[0] else None
    return Labelled([row["text"] for row in rows], [row.get("label", "") for row in rows], groups)


def show_progress() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("branchwise").setLevel(logging.INFO)


def peak_gib(usage: resource.struct_rusage | None = None) -> float:
    """The most memory that a process has held: by default, this one."""
    return (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)


def report(**figures: object) -> None:
    rounded = {name: round(value, 2) if isinstance(value, float) else value for name, value in figures.items()}
    print(json.dumps(rounded), flush=True)


@contextmanager
def remember_vectors() -> Iterator[None]:
    """A frozen encoder gives a text the same vector every time, so it is computed once. This only saves time."""
    import torch

    from branchwise.encoders.encoder import encode_batch

    known = {}

    def encode(encoder, settings, ids, mask):
        keys = [(settings.encoder, tuple(row[real].tolist())) for row, real in zip(ids, mask, strict=True)]
        if new := [row for row, key in enumerate(keys) if key not in known]:
            vectors = encode_batch(encoder, settings, ids[new], mask[new]).numpy()
            known.update(zip([keys[row] for row in new], vectors, strict=True))
        return torch.from_numpy(np.stack([known[key] for key in keys]))

    with ExitStack() as stack:
        for module in ("encoders.embedding", "models.prototypes.scorer", "models.matcher.scorer"):
            stack.enter_context(patch(f"branchwise.{module}.encode_batch", encode))
        yield
