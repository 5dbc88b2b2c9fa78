"""Encoders and tokenizers from the Hugging Face hub or from a folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from safetensors import SafetensorError

from branchwise.support.errors import Unavailable, quote
from branchwise.support.option_names import spell, spell_pair

_POOLING_FILE = "1_Pooling/config.json"  # where sentence-transformers records it


def fetch_encoder(name: str, setting: str) -> tuple[Any, Any]:
    """The model and its tokenizer. `setting` is the one that named them."""
    with _explain_errors(name, setting):
        encoder = load_pretrained(name)
    return encoder, fetch_tokenizer(name, setting)


def fetch_tokenizer(name: str, setting: str) -> Any:
    with _explain_errors(name, setting), silence_transformers():
        return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def fetch_config(name: str) -> Any:
    with _explain_errors(name, "encoder"), silence_transformers():
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


@contextmanager
def _explain_errors(name: str, setting: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise Unavailable(
            f"Cannot load the encoder {quote(name, 200)}: {str(error).strip().splitlines()[0]}\n"
            f"Check the name and your connection, give a folder with {spell_pair('settings', setting, 'FOLDER')}, "
            f"or use {spell('model', 'linear')}, which needs no download."
        ) from error


def load_pretrained(name: str | Path) -> Any:
    with silence_transformers():
        return transformers.AutoModel.from_pretrained(name, dtype=torch.float32, trust_remote_code=False)


def read_pooling(name: str) -> str:
    """The pooling that the encoder was trained with."""
    try:
        file = Path(name, _POOLING_FILE) if Path(name).is_dir() else Path(hf_hub_download(name, _POOLING_FILE))
        record = json.loads(file.read_bytes())
    except (OSError, EntryNotFoundError):
        return "cls"
    return "mean" if record.get("pooling_mode_mean_tokens") or record.get("pooling_mode") == "mean" else "cls"


@contextmanager
def silence_transformers() -> Iterator[None]:
    """Without transformers' bars and its table of unused weights, which reads like a fault."""
    logs = transformers.logging
    verbosity, bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    finally:
        logs.set_verbosity(verbosity)
        if bars:
            logs.enable_progress_bar()
