"""`branchwise.train`."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from branchwise.bundle.folder import Bundle, load_model, save_model
from branchwise.data.checks.reading import require_trainable
from branchwise.data.dataset import build_dataset
from branchwise.data.objects import object_entries
from branchwise.data.options import DataOptions
from branchwise.io.tables.table import Source
from branchwise.io.taxonomy_files.opening import read_taxonomy
from branchwise.labels.taxonomy import Taxonomy
from branchwise.models.registry import DEFAULT_MODEL
from branchwise.prediction.classifier import Classifier
from branchwise.support.errors import InputError
from branchwise.training.options import Plan
from branchwise.training.pipeline import help_to_train, trained
from branchwise.training.processes import join_processes
from branchwise.training.saved_run import discard_run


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
    text_columns: str | Sequence[str] | None = None,
    path_sep: str | None = None,
    multi_sep: str | None = None,
    inner_labels: str | None = None,
    skip_unknown: bool = False,
    start_from: str | os.PathLike[str] | Classifier | None = None,
    resume: str | os.PathLike[str] | None = None,
) -> Classifier:
    """Train a model. The keyword arguments mirror the options of `branchwise train`, and have their defaults.

    `texts` is strings, or records or a DataFrame with the `text_columns`. A label is "A > B", a tuple
    ("A", "B") for one path, or a list of either for several paths; a 2-D array or DataFrame of labels has
    one column per level. `valid` is a pair (texts, labels). `taxonomy` is a file or another model's
    taxonomy. `time_limit` is seconds, or a text such as "15m", which is the default under "auto".
    `start_from` is a model or its folder. `resume` names a folder for the run's progress: the same call goes on
    from what is there, and a finished run removes it.
    """
    if not isinstance(resume, str | os.PathLike | None):
        raise InputError('resume must name a folder for the progress, such as resume="progress".')
    if not isinstance(start_from, str | os.PathLike | Classifier | None):
        raise InputError("start_from must be a model, or its folder.")
    if valid is not None and not (isinstance(valid, tuple | list) and len(valid) == 2):
        raise InputError("valid must be a pair: (texts, labels).")
    origin = start_from._parts if isinstance(start_from, Classifier) else Path(start_from) if start_from else None
    plan = Plan.checked(model, settings or {}, seed, device, time_limit, origin)
    start = plan.start
    columns = text_columns and ((text_columns,) if isinstance(text_columns, str) else tuple(text_columns))
    given: dict[str, Any] = {"path_sep": path_sep, "multi_sep": multi_sep, "inner_labels": inner_labels}
    given = {name: value for name, value in (given | {"text": columns or None}).items() if value is not None}
    options = replace(start.options if start else DataOptions(), **given)
    if isinstance(taxonomy, str | os.PathLike):
        taxonomy = read_taxonomy(Source(Path(taxonomy)), taxonomy_columns, options.between_levels)
    elif not isinstance(taxonomy, Taxonomy | None):
        raise InputError("taxonomy must be the path of a file, or a model's taxonomy.")
    held_out = None if valid is None else object_entries(*valid, None, options.text, "valid")
    earlier = start.decider.space.taxonomy if start else None
    dataset = build_dataset(object_entries(texts, labels, groups, options.text), held_out, options, taxonomy, earlier)
    require_trainable(dataset, skip_unknown)
    with join_processes(device) as processes:
        plan = replace(plan, processes=processes)
        if not processes.is_leader:
            help_to_train(dataset, plan)
            return Classifier(_from_files(processes.broadcast({}), device), saves=False)
        parts = trained(dataset, plan, None if resume is None else Path(resume))
        if processes.size > 1:
            processes.broadcast(_as_files(parts))
    if resume is not None:
        discard_run(Path(resume))
    return Classifier(parts)


def _as_files(parts: Bundle) -> dict[Path, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        save_model(parts, folder := Path(scratch, "model"), overwrite=False)
        return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def _from_files(files: Mapping[Path, bytes], device: str) -> Bundle:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for name, content in files.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(content)
        return load_model(Path(scratch), device)
