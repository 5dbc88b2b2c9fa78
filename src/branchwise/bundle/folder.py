"""The model folder: written whole or not at all, checked when read, and free of pickles."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from branchwise.bundle.bundle import Bundle
from branchwise.bundle.manifest import FORMAT_VERSION, Manifest
from branchwise.bundle.model_card import render_model_card
from branchwise.data.abbreviations import Abbreviations
from branchwise.data.hashed_labels import HashedLabels
from branchwise.data.options import DataOptions
from branchwise.data.seen_rows import SeenRows
from branchwise.decisions.decider import restore_decider
from branchwise.decisions.error_control import Control, ErrorControl
from branchwise.decisions.released_control import ReleasedControl
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Node, Taxonomy
from branchwise.models.registry import model_entry
from branchwise.support.atomic import check_writable, write_atomically
from branchwise.support.digests import digest
from branchwise.support.errors import InputError, format_list
from branchwise.support.option_names import spell, spell_command
from branchwise.support.progress import log

CONFIG_FILE = "config.json"

_MANIFEST, _TAXONOMY, _CALIBRATION, _CARD = "manifest.json", "taxonomy.json", "calibration.safetensors", "README.md"
_EVIDENCE, _INDEX, _ABBREVIATIONS = "evidence.safetensors", "index.safetensors", "abbreviations.json"
_DISPOSABLE = {_MANIFEST, _CARD, ".DS_Store", "Thumbs.db"}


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
        if not (model_files := set(read_manifest(folder).get("files", ()))):
            raise InputError(
                f"{folder} exists and is not a model, so even {spell('overwrite', True)} leaves it. Choose another "
                "place."
            )
        if not overwrite:
            raise InputError(
                f"{folder} already holds a model. Choose another place, or give {spell('overwrite', True)}."
            )
        if others := sorted(set(_files(folder)) - model_files):
            raise InputError(
                f"{folder} also holds {format_list(others)}, which {spell('overwrite', True)} would lose. Move that "
                "first."
            )
    check_writable(folder)


def save_model(bundle: Bundle, folder: Path, overwrite: bool) -> None:
    check_target(folder, overwrite)
    taxonomy = bundle.taxonomy
    with write_atomically(folder) as new:
        new.mkdir()
        for name, scorer in bundle.members.items():
            (new / name).mkdir()
            scorer.save(new / name)
        save_file(bundle.decider.arrays(), new / _CALIBRATION)
        save_file(bundle.control.arrays() | bundle.seen.arrays(), new / _EVIDENCE)
        if bundle.index:
            save_file(bundle.index.arrays("index"), new / _INDEX)
        if bundle.abbreviations:
            _write_json(new / _ABBREVIATIONS, bundle.abbreviations.long_by_short, indent=2)
        if bundle.record.tuning:
            _write_json(new / CONFIG_FILE, bundle.record.tuning.settings, indent=2)
        nodes = zip(taxonomy, bundle.training_rows.tolist(), strict=True)
        _write_json(new / _TAXONOMY, [node.to_dict() | {"rows": rows} for node, rows in nodes], indent=None)
        manifest = bundle.manifest() | {"files": {name: digest(new / name) for name in _files(new)}}
        _write_json(new / _MANIFEST, manifest, indent=2)
        (new / _CARD).write_text(render_model_card(bundle), encoding="utf-8")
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
    return digest(folder / _MANIFEST)


def _read_folder(folder: Path, device: str) -> Bundle:
    stored = json.loads((folder / _MANIFEST).read_bytes())
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} has the model format {stored['format_version']}, and this version reads up to "
            f"{FORMAT_VERSION}. Upgrade to Branchwise {stored['branchwise_version']} or later."
        )
    manifest = Manifest(**stored)
    for name, expected in manifest.files.items():
        if not (folder / name).is_file() or digest(folder / name) != expected:
            raise _damage_error(folder, f"{name} {'has changed' if (folder / name).exists() else 'is missing'}")
    options, nodes = DataOptions.from_dict(manifest.data_options), json.loads((folder / _TAXONOMY).read_bytes())
    taxonomy = Taxonomy(map(Node.from_dict, nodes))
    stops = [taxonomy[number].path for number in manifest.inner_outcomes]
    space = LabelSpace(taxonomy, multi_path=manifest.multi_path, partial=options.partial, stops=stops)
    members = {}
    for member in manifest.members:
        entry = model_entry(member.model)
        settings = entry.settings_class()(**member.settings)
        members[member.model] = entry.scorer_class(member.runtime).load(folder / member.model, settings, space, device)
    decider = restore_decider(space, load_file(folder / _CALIBRATION))
    evidence, rows = load_file(folder / _EVIDENCE), np.array([node["rows"] for node in nodes])
    if manifest.record.calibrated is False and (manifest.record.imported or not manifest.record.rows.fit):
        log.warning(
            "%s is not calibrated. %s fits its confidences on labelled rows.", folder, spell_command("calibrate")
        )
    is_released = "promise.errors" in evidence
    control: Control = (
        ReleasedControl(evidence, space.multi_path) if is_released else ErrorControl.from_arrays(evidence)
    )
    seen = SeenRows.from_arrays(evidence, manifest.record.split_seed)
    index = HashedLabels.from_arrays(load_file(folder / _INDEX), "index") if _INDEX in manifest.files else None
    expansions = json.loads((folder / _ABBREVIATIONS).read_bytes()) if _ABBREVIATIONS in manifest.files else None
    return Bundle(
        options, members, decider, rows, manifest.record, seen, control, index, expansions and Abbreviations(expansions)
    )


def _damage_error(folder: Path, cause: str) -> InputError:
    return InputError(f"The model {folder} is damaged: {cause}. Copy the whole folder again, or train it again.")


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name not in _DISPOSABLE)
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _write_json(path: Path, value: Any, indent: int | None) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=indent), encoding="utf-8")
