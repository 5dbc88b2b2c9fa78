"""`branchwise.train`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from branchwise.classifier import Classifier
from branchwise.data.checks.reading import require_trainable
from branchwise.data.dataset import build_dataset
from branchwise.data.objects import object_entries
from branchwise.data.options import DataOptions
from branchwise.data.tables.table import Source
from branchwise.data.taxonomy_files.opening import read_taxonomy
from branchwise.errors import InputError
from branchwise.models import DEFAULT_MODEL
from branchwise.taxonomy import Taxonomy
from branchwise.training.plan import Plan
from branchwise.training.run import trained


def train(
    texts: Any,
    labels: Any,
    *,
    model: str = DEFAULT_MODEL,
    seed: int = 0,
    taxonomy: str | os.PathLike[str] | Taxonomy | None = None,
    taxonomy_columns: Mapping[str, str] | None = None,
    valid: tuple[Any, Any] | None = None,
    groups: Any = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    time_limit: str | float | None = None,
    text_columns: str | Sequence[str] = "text",
    path_sep: str = ">",
    multi_sep: str | None = None,
    inner_labels: str = "final",
    skip_unknown: bool = False,
) -> Classifier:
    """Train a model. The keyword arguments mirror the options of `branchwise train`.

    `texts` is strings, or records or a DataFrame with the `text_columns`. A label is "A > B", a tuple
    ("A", "B") for one path, or a list of either for several paths; a 2-D array or DataFrame of labels has
    one column per level. `valid` is a pair (texts, labels). `taxonomy` is a file or another model's
    taxonomy. `time_limit` is seconds, or a text such as "15m", which is the default under "auto".
    """
    plan = Plan.checked(model, settings or {}, seed, device, time_limit)
    columns = (text_columns,) if isinstance(text_columns, str) else tuple(text_columns)
    options = DataOptions(text=columns, path_sep=path_sep, multi_sep=multi_sep, inner_labels=inner_labels)
    if isinstance(taxonomy, str | os.PathLike):
        taxonomy = read_taxonomy(Source(Path(taxonomy)), taxonomy_columns, options.between_levels)
    elif not isinstance(taxonomy, Taxonomy | None):
        raise InputError("taxonomy must be the path of a file, or a model's taxonomy.")
    if valid is not None and not (isinstance(valid, tuple | list) and len(valid) == 2):
        raise InputError("valid must be a pair: (texts, labels).")
    held_out = None if valid is None else object_entries(*valid, None, columns, "valid")
    dataset = build_dataset(object_entries(texts, labels, groups, columns), held_out, options, taxonomy)
    require_trainable(dataset, skip_unknown)
    return Classifier(trained(dataset, plan))
