"""What makes two runs the same run: the data, and every option that changes the model."""

import hashlib
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from branchwise.data.dataset import Dataset

if TYPE_CHECKING:
    from branchwise.training.options import Plan

Identity = dict[str, dict[str, Any]]

_FREE_SETTINGS = {"micro_batch_size", "val_test_minibatch_size"}  # the remedies for running out of memory


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def run_identity(dataset: Dataset, plan: "Plan") -> Identity:
    """`values` are shown in a message, and `digests` only compared."""
    files = dataset.files
    values = {
        "--model": plan.model,
        "--seed": plan.seed,
        "--time-limit": plan.seconds and f"{plan.seconds:g}s",
        "--inner-labels": dataset.options.inner_labels,
        "the number of rows": len(dataset.train.texts),
        "the number of --valid rows": dataset.valid and len(dataset.valid.texts),
    }
    for name, settings in plan.settings.items():
        given = settings.model_dump(exclude_unset=True, exclude=_FREE_SETTINGS)
        values |= {f"the setting {name}.{key}": value for key, value in given.items()}
    contents = {
        "texts": [file.texts for file in files],
        "labels": [file.labels for file in files],
        "groups": [entry.group for file in files for entry in file.entries if entry.group],
        "taxonomy's nodes": [node.to_dict() for node in dataset.taxonomy],
        "--start-from models": plan.start and plan.start.training,
    }
    return {"values": values, "digests": {name: digest(content) for name, content in contents.items()}}


def differences(then: Mapping[str, Mapping[str, Any]], now: Identity) -> list[str]:
    def shown(value: Any) -> str:
        return "not given" if value is None else str(value)

    before, after = then["values"], now["values"]
    changed = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    if "--model" in changed:
        changed = ["--model"]
    return [
        *(f"{name} was {shown(before.get(name))} and is now {shown(after.get(name))}" for name in changed),
        *(f"the {name} differ" for name, found in then["digests"].items() if now["digests"][name] != found),
    ]
