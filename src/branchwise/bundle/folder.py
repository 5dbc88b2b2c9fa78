"""The model folder: written whole or not at all, checked when read, and free of pickles."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from branchwise.bundle.model_card import model_card
from branchwise.data.options import DataOptions
from branchwise.decisions.decider import Decider, restore_decider
from branchwise.decisions.error_control import NO_EVIDENCE, ErrorControl
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Node, Taxonomy
from branchwise.models.registry import scorer_class, settings_class
from branchwise.models.scorer import Scorer
from branchwise.support.atomic import check_writable, write_atomically
from branchwise.support.errors import InputError, format_list
from branchwise.support.progress import log

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"

_MANIFEST, _TAXONOMY, _CALIBRATION, _CARD = "manifest.json", "taxonomy.json", "calibration.safetensors", "README.md"
_EVIDENCE, _TRAINED_ON = "evidence.safetensors", "trained_on"
_DISPOSABLE = {_MANIFEST, _CARD, ".DS_Store", "Thumbs.db"}


@dataclass(frozen=True)
class Bundle:
    """Everything that a model folder holds.

    `training_rows` counts the fit rows at or below each node. `training` is the record of the run, as JSON values.
    `trained_on` has hashes of the fit rows, when they are known, so that a later run can hold out others.
    """

    options: DataOptions
    members: dict[str, Scorer]
    decider: Decider
    training_rows: np.ndarray
    control: ErrorControl = NO_EVIDENCE
    training: dict[str, Any] = field(default_factory=dict)
    trained_on: np.ndarray | None = None

    def manifest(self) -> dict[str, Any]:
        space = self.decider.space
        return {
            "format_version": FORMAT_VERSION,
            "branchwise_version": version("branchwise"),
            "members": [
                {"model": name, "settings": one.settings.model_dump()}
                | ({"runtime": one.runtime} if one.runtime else {})
                for name, one in self.members.items()
            ],
            "data_options": asdict(self.options),
            "multi_path": space.multi_path,
            "inner_outcomes": [space.taxonomy.index[path] for path in space.stops],
            **self.training,
        }


def read_manifest(folder: Path) -> dict[str, Any]:
    """Empty when the folder is not a model."""
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        return manifest if manifest["branchwise_version"] and manifest["files"] else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def check_target(folder: Path, overwrite: bool) -> None:
    """Fail now if a model could not be saved there."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        if not (own := set(read_manifest(folder).get("files", ()))):
            raise InputError(
                f"{folder} exists and is not a model, so even --overwrite leaves it. Choose another place."
            )
        if not overwrite:
            raise InputError(f"{folder} already holds a model. Choose another place, or give --overwrite.")
        if others := sorted(set(_files(folder)) - own):
            raise InputError(
                f"{folder} also holds {format_list(others)}, which --overwrite would lose. Move that first."
            )
    check_writable(folder)


def save_model(parts: Bundle, folder: Path, overwrite: bool) -> None:
    check_target(folder, overwrite)
    taxonomy = parts.decider.space.taxonomy
    with write_atomically(folder) as new:
        new.mkdir()
        for name, scorer in parts.members.items():
            (new / name).mkdir()
            scorer.save(new / name)
        save_file(parts.decider.arrays(), new / _CALIBRATION)
        trained_on = {} if parts.trained_on is None else {_TRAINED_ON: parts.trained_on}
        save_file(parts.control.arrays() | trained_on, new / _EVIDENCE)
        if "tuning" in parts.training:
            _write_json(new / CONFIG_FILE, parts.training["tuning"]["settings"], indent=2)
        nodes = zip(taxonomy, parts.training_rows.tolist(), strict=True)
        _write_json(new / _TAXONOMY, [node.to_dict() | {"rows": rows} for node, rows in nodes], indent=None)
        manifest = parts.manifest() | {"files": {name: _digest(new / name) for name in _files(new)}}
        _write_json(new / _MANIFEST, manifest, indent=2)
        (new / _CARD).write_text(model_card(manifest, taxonomy), encoding="utf-8")
        for name in manifest["files"]:  # safetensors makes files that only their owner can read
            (new / name).chmod((new / _CARD).stat().st_mode)


def load_model(folder: Path, device: str) -> Bundle:
    if not (folder / _MANIFEST).is_file():
        problem = f"has no {_MANIFEST}, so it is not a model" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {problem}. Give the folder that training wrote.")
    try:
        return _read_folder(folder, device)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, AssertionError, RuntimeError) as error:
        raise _damage_error(folder, f"{_MANIFEST} cannot be used ({type(error).__name__}: {error})") from error


def model_digest(folder: Path) -> str:
    """The manifest holds the digests of the other files, so its own stands for them all."""
    return _digest(folder / _MANIFEST)


def _read_folder(folder: Path, device: str) -> Bundle:
    manifest = json.loads((folder / _MANIFEST).read_bytes())
    written_by, form = manifest.pop("branchwise_version"), manifest.pop("format_version")
    if form > FORMAT_VERSION:
        raise InputError(
            f"{folder} has the model format {form}, and this version reads up to {FORMAT_VERSION}. "
            f"Upgrade to Branchwise {written_by} or later."
        )
    for name, digest in manifest.pop("files").items():
        if not (folder / name).is_file() or _digest(folder / name) != digest:
            raise _damage_error(folder, f"{name} {'has changed' if (folder / name).exists() else 'is missing'}")
    options = DataOptions.from_dict(manifest.pop("data_options"))
    nodes = json.loads((folder / _TAXONOMY).read_bytes())
    taxonomy = Taxonomy(Node(tuple(node["path"]), node.get("id"), node.get("description")) for node in nodes)
    stops = [taxonomy[number].path for number in manifest.pop("inner_outcomes")]
    space = LabelSpace(taxonomy, multi_path=manifest.pop("multi_path"), partial=options.partial, stops=stops)
    members = {}
    for member in manifest.pop("members"):
        name = member["model"]
        settings = settings_class(name)(**member["settings"])
        members[name] = scorer_class(name, member.get("runtime")).load(folder / name, settings, space, device)
    decider = restore_decider(space, load_file(folder / _CALIBRATION))
    evidence, rows = load_file(folder / _EVIDENCE), np.array([node["rows"] for node in nodes])
    control = ErrorControl.from_arrays(evidence)
    if manifest.get("calibrated") is False:
        log.warning("%s is not calibrated. `branchwise calibrate` fits its confidences on labelled rows.", folder)
    return Bundle(options, members, decider, rows, control, manifest, evidence.get(_TRAINED_ON))


def _damage_error(folder: Path, cause: str) -> InputError:
    return InputError(f"The model {folder} is damaged: {cause}. Copy the whole folder again, or train it again.")


def _files(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_file() and path.name not in _DISPOSABLE)
    return sorted(path.relative_to(folder).as_posix() for path in found)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_json(path: Path, value: Any, indent: int | None) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=indent), encoding="utf-8")
