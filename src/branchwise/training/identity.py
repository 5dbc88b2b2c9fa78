"""What makes two runs the same run: the data, and every option that changes the model."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from branchwise.data.dataset import Dataset
from branchwise.support.digests import digest
from branchwise.support.option_names import spell
from branchwise.training.options import TrainOptions

Identity = dict[str, dict[str, Any]]

_FREE_SETTINGS = {"micro_batch_size", "val_test_minibatch_size"}  # the remedies for running out of memory


def run_identity(dataset: Dataset, options: TrainOptions) -> Identity:
    """`values` are shown in a message, and `digests` only compared. Saved progress stores their keys."""
    corpora = dataset.corpora
    values = {
        "--model": options.model,
        "--seed": options.seed,
        "--time-limit": options.seconds and f"{options.seconds:g}s",
        "--inner-labels": dataset.options.inner_labels,
        "the number of rows": len(dataset.train),
        "the number of --valid rows": None if dataset.valid is None else len(dataset.valid),
    }
    for name, settings in options.settings.items():
        given = settings.model_dump(exclude_unset=True, exclude=_FREE_SETTINGS)
        values |= {f"the setting {name}.{key}": value for key, value in given.items()}
    contents = {
        "texts": [corpus.texts for corpus in corpora],
        "labels": [corpus.labels for corpus in corpora],
        "groups": [group for corpus in corpora for group in corpus.groups if group],
        "taxonomy's nodes": [replace(node, examples=()).to_dict() for node in dataset.taxonomy],
        "--start-from models": options.start and options.start.record.to_dict(),
    }
    provenance = [
        (corpus.is_real.tolist(), corpus.can_prove.tolist()) for corpus in corpora if not corpus.can_prove.all()
    ]
    optional = {
        "rows that a model labelled or picked": provenance,
        "unlabelled texts": dataset.unlabelled,
        "index entries": dataset.index and [array.tobytes().hex() for array in dataset.index.arrays("").values()],
        "abbreviations": dataset.abbreviations and dataset.abbreviations.long_by_short,
    }
    contents |= {name: content for name, content in optional.items() if content}
    values |= {"--max-error": options.max_error} if options.max_error else {}
    values |= {"--paths": options.paths} if options.paths else {}
    return {"values": values, "digests": {name: digest(content) for name, content in contents.items()}}


def differences(then: Mapping[str, Mapping[str, Any]], now: Identity) -> list[str]:
    def shown(value: Any) -> str:
        return "not given" if value is None else str(value)

    before, after, old, new = then["values"], now["values"], then["digests"], now["digests"]
    changed = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    if "--model" in changed:
        changed = ["--model"]
    changes = [
        *(f"{name} was {shown(before.get(name))} and is now {shown(after.get(name))}" for name in changed),
        *(f"the {name} differ" for name in {**old, **new} if old.get(name) != new.get(name)),
    ]
    return [re.sub(r"(?<!\S)--([a-z-]+)", lambda flag: spell(flag[1].replace("-", "_")), text) for text in changes]
