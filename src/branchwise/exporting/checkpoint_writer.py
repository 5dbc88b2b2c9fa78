"""A DB-BHCN model as the checkpoint that KTT reads."""

import io
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from branchwise.bundle.bundle import Bundle
from branchwise.exporting.checkpoint_layout import EXTRAS, KEYS, with_vector_last
from branchwise.models.bhcn.scorer import BhcnScorer
from branchwise.support.atomic import write_atomically
from branchwise.support.errors import InputError
from branchwise.support.option_names import spell, spell_pair
from branchwise.support.progress import log

_CLASSES_FOR_MATRICES = 20_000  # M takes a byte for every pair of classes


def write_checkpoint(bundle: Bundle, path: Path) -> None:
    scorer, taxonomy = _require_bhcn(bundle), bundle.taxonomy
    encoder, width = scorer.network.encoder, scorer.network.encoder.config.hidden_size
    extras = {
        "data_options": asdict(bundle.options),
        "level_weights": bundle.decider.arrays()["weights"][0].tolist(),
        "nodes": [node.to_dict() for node in taxonomy],
        "encoder_config": encoder.config.to_json_string(),
        "tokenizer": scorer.reader.tokenizer.to_str(),
    }
    if bundle.index or bundle.abbreviations:
        log.warning("A checkpoint has no place for an index or abbreviations, so they are left out.")
    if not scorer.moments:
        log.warning(
            f"optimizer_state_dict is empty. To fill it, train with {spell_pair('settings', 'keep_optimizer', True)}."
        )
    values = (
        scorer.settings.model_dump() | {EXTRAS: extras},
        scorer.hierarchy.to_dict(matrices=scorer.hierarchy.level_offsets[-1] <= _CLASSES_FOR_MATRICES),
        dict(encoder.state_dict()),
        {name: with_vector_last(name, tensor, width) for name, tensor in scorer.network.head.state_dict().items()},
        _optimizer_state(scorer, width) if scorer.moments else {},
    )
    torch.save(dict(zip(KEYS, values, strict=True)), buffer := io.BytesIO())
    with write_atomically(path) as new:
        new.write_bytes(buffer.getbuffer())


def _require_bhcn(bundle: Bundle) -> BhcnScorer:
    scorer = bundle.members.get("bhcn")
    if len(bundle.members) > 1 or scorer is None:
        cause = f"this one is {' + '.join(bundle.members)}"
    elif not isinstance(scorer, BhcnScorer):
        cause = "this one is already exported"
    elif bundle.space.multi_path:
        cause = "this one is multi-path"
    elif (kind := scorer.network.encoder.config.model_type) != "distilbert":
        cause = f"this one's encoder is a {kind}"
    else:
        return scorer
    raise InputError(
        f"A checkpoint holds a single-path DB-BHCN with DistilBERT, and {cause}. Train one with "
        f"{spell('model', 'bhcn')}."
    )


def _optimizer_state(scorer: BhcnScorer, width: int) -> dict[str, Any]:
    """For an optimiser with two groups: all of the encoder's parameters, then the head's. Frozen ones have none."""
    network, settings = scorer.network, scorer.settings
    groups = [
        {"params": list(network.encoder.parameters()), "lr": settings.encoder_lr},
        {"params": list(network.head.parameters()), "lr": settings.classifier_lr},
    ]
    numbers = {name: number for number, (name, _) in enumerate(network.named_parameters())}
    state: defaultdict[int, dict[str, torch.Tensor]] = defaultdict(dict)
    for name, tensor in (scorer.moments or {}).items():
        owner, _, key = name.rpartition(".")
        state[numbers[owner]][key] = with_vector_last(name, tensor, width)
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay).state_dict() | {"state": dict(state)}
