"""A model from a DB-BHCN checkpoint, whether Branchwise or KTT wrote it."""

import json
import pickle
import re
import zipfile
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import DistilBertConfig, DistilBertModel

from branchwise.bundle.bundle import Bundle
from branchwise.bundle.folder import check_target, save_model
from branchwise.bundle.manifest import TrainingRecord
from branchwise.data.options import DataOptions
from branchwise.data.reader import FilePath
from branchwise.data.seen_rows import SeenRows
from branchwise.decisions.single_path import SinglePathDecider
from branchwise.encoders.devices import choose_device
from branchwise.encoders.encoder import check_max_len
from branchwise.encoders.pretrained import fetch_config, fetch_tokenizer
from branchwise.encoders.tokens import TokenReader
from branchwise.exporting.checkpoint_layout import EXTRAS, KEYS, with_vector_first
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Node, Taxonomy
from branchwise.models.bhcn.hierarchy import PADDING, PerLevelHierarchy
from branchwise.models.bhcn.scorer import BhcnScorer
from branchwise.models.bhcn.settings import Settings
from branchwise.prediction.classifier import Classifier
from branchwise.support.errors import InputError, Unavailable, format_list, quote
from branchwise.support.option_names import spell, spell_command
from branchwise.support.progress import log

_PUBLISHED = {"pooling": "cls", "max_len": 64}
_OLD_BUFFER = "embeddings.position_ids"  # some versions of transformers saved it


def from_checkpoint(
    path: FilePath,
    *,
    encoder: str | None = None,
    device: str = "auto",
    output: FilePath | None = None,
    overwrite: bool = False,
) -> Classifier:
    """Read a DB-BHCN checkpoint. The model is not calibrated. With `output`, it is saved.

    A checkpoint from KTT has no tokenizer. `encoder` names the DistilBERT that it was trained from, or its folder,
    if that is not distilbert-base-uncased.
    """
    path = Path(path)
    if output:
        check_target(Path(output), overwrite)
    try:
        bundle = _build_bundle(_read_checkpoint(path), encoder, device)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    log.warning(
        "The imported model is not calibrated. %s fits its confidences on labelled rows.", spell_command("calibrate")
    )
    if output:
        save_model(bundle, Path(output), overwrite)
        log.info("Saved the model in %s.", output)
    return Classifier(bundle)


def _read_checkpoint(path: Path) -> dict[str, Mapping[Any, Any]]:
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}. Check the path.") from error
    except Exception as error:  # an unpickler fails in many ways
        named = isinstance(error, pickle.UnpicklingError) and re.search(r"GLOBAL ([\w.]+)", str(error))
        if named:
            raise InputError(
                f"It holds pickled Python objects ({named[1]}), which could run code, so it was not opened. "
                "Have its maker save only tensors, numbers, texts, lists and dicts."
            ) from error
        kind = "damaged" if zipfile.is_zipfile(path) else "cut short, or not a file of plain tensors from torch.save"
        raise InputError(f"It is {kind}. Copy it again.") from error
    if isinstance(stored, dict) and KEYS[-1] not in stored and "optimizer" in stored:
        stored[KEYS[-1]] = stored["optimizer"] or {}
    for key in KEYS:
        if not isinstance(stored, dict) or not isinstance(stored.get(key), Mapping):
            raise InputError(f"It lacks the dict {key}. A DB-BHCN checkpoint has: {', '.join(KEYS)}.")
    return stored


def _build_bundle(stored: Mapping[str, Mapping[Any, Any]], encoder_name: str | None, device: str) -> Bundle:
    config, hierarchy, encoder_state, head_state, optimizer = (stored[key] for key in KEYS)
    extras = config.get(EXTRAS, {})
    values = _PUBLISHED | {key: value for key, value in config.items() if key in Settings.model_fields}
    settings = Settings.parse(values | ({"encoder": encoder_name} if encoder_name else {}))
    reader, encoder = _blank_encoder(settings, {} if encoder_name else extras)
    _fill(encoder, {k: v for k, v in encoder_state.items() if k != _OLD_BUFFER}, "encoder_state_dict")
    options = DataOptions.from_dict(extras["data_options"]) if extras else DataOptions()
    classes = PerLevelHierarchy.from_dict(hierarchy)
    space = _label_space(classes, extras.get("nodes", ()), options.partial)
    scorer = BhcnScorer(settings, space, reader, encoder, choose_device(device), classes)
    width = encoder.config.hidden_size
    _fill(scorer.network.head, head_state, "classifier_state_dict", width)
    scorer.moments = _moments(optimizer, scorer.network, width)
    weights = np.array([extras.get("level_weights") or np.ones(space.tree.depth)], dtype=float)
    record: dict[str, Any] = {
        "seed": 0,
        "data_digest": None,
        "rows": {"fit": 0, "choose": 0, "promise": 0},
        "held_out": None,
    }
    record |= {"imported": True, "calibrated": False}
    rows = np.zeros(len(space.taxonomy), dtype=np.int64)
    return Bundle(
        options, {"bhcn": scorer}, SinglePathDecider(space, weights), rows, TrainingRecord(**record), SeenRows(0)
    )


def _blank_encoder(settings: Settings, extras: Mapping[str, Any]) -> tuple[TokenReader, Any]:
    if extras:
        config, tokenizer = json.loads(extras["encoder_config"]), Tokenizer.from_str(extras["tokenizer"])
    else:
        try:
            config = fetch_config(settings.encoder).to_dict()
            tokenizer = fetch_tokenizer(settings.encoder, "encoder").backend_tokenizer
        except Unavailable as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{cause}\nCheck your connection, or give its folder with {spell('encoder')}.") from error
    if config["model_type"] != "distilbert":
        raise InputError(
            f"The encoder {quote(settings.encoder, 200)} is not a DistilBERT. Name one with {spell('encoder')}."
        )
    encoder, max_len = DistilBertModel(DistilBertConfig.from_dict(config)), settings.max_len or 64
    check_max_len(max_len, encoder)
    return TokenReader(tokenizer, max_len, framed=True), encoder


def _fill(module: nn.Module, state: Mapping[str, Any], key: str, width: int = 0) -> None:
    expected = module.state_dict()
    needs = "the hierarchy" if width else "the encoder"
    remedy = "Export it again" + (
        "." if width else f", or name the DistilBERT that it was trained from with {spell('encoder')}."
    )
    for name, weight in expected.items():
        if not isinstance(stored := state.get(name), Tensor):
            raise InputError(f"{key} lacks {name}. {remedy}")
        if stored.shape != weight.shape:
            shapes = f"the shape {tuple(stored.shape)}, where {needs} needs {tuple(weight.shape)}"
            raise InputError(f"In {key}, {name} has {shapes}. {remedy}")
        if not stored.isfinite().all():
            raise InputError(f"In {key}, {name} has numbers that are not finite. Use an earlier checkpoint.")
        weight.copy_(with_vector_first(name, stored, width))
    if unknown := [str(name) for name in state if name not in expected]:
        raise InputError(f"{key} also has {format_list(unknown, 3)}, for which {needs} has no place. {remedy}")


def _label_space(classes: PerLevelHierarchy, nodes: Any, partial: bool) -> LabelSpace:
    """A padding class beside named siblings is an answer that stops at their parent."""
    paths = [path for level in classes.paths for path in level]
    named = [path for path in paths if path and PADDING not in path]
    if lost := [quote(name) for name, path in zip(chain(*classes.names), paths, strict=True) if name and not path]:
        log.warning("These classes have no known parent, so they are never the answer: %s.", format_list(lost))
    if not named:
        raise InputError("The hierarchy's classes have no names.")
    known = {tuple(node["path"]): Node.from_dict(node) for node in nodes}
    taxonomy = Taxonomy(known.get(path, Node(path)) for path in named)
    ended = (path[:-1] for path in paths if path and path[-1] == PADDING and path[:-1] in taxonomy.index)
    return LabelSpace(taxonomy, partial=partial, stops=[p for p in ended if not taxonomy.is_leaf[taxonomy.index[p]]])


def _moments(optimizer: Mapping[str, Any], network: nn.Module, width: int) -> dict[str, Tensor]:
    """Only a state that matches the network's parameters, in their order, is kept."""
    parameters, moments = dict(enumerate(network.named_parameters())), dict[str, Tensor]()
    for number, state in optimizer.get("state", {}).items():
        name, parameter = parameters.get(number, ("", None))
        if parameter is None or getattr(state.get("exp_avg"), "shape", None) != parameter.shape:
            log.warning("The optimiser's state does not match the weights, so it is left out.")
            return {}
        moments |= {f"{name}.{key}": with_vector_first(name, torch.as_tensor(state[key]), width) for key in state}
    return moments
