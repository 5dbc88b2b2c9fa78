"""The folder in which an unfinished run keeps its progress. Each file in it appears whole or not at all."""

import json
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from branchwise.models.scorer import Scorer
from branchwise.support.atomic import write_atomically
from branchwise.support.errors import InputError
from branchwise.support.progress import log
from branchwise.training.identity import Identity, differences

FORMAT_VERSION = 2  # a run in format 1 goes on with the split that it began with

_RUN, _MEMBER = "run.json", "member.json"
_SECONDS_BETWEEN_SAVES = 180


class Snapshot(NamedTuple):
    record: dict[str, Any]  # JSON values
    arrays: dict[str, np.ndarray]


class SavedRun:
    """Without a folder it keeps nothing. `earlier_seconds` is the time that the saved work took."""

    def __init__(
        self,
        folder: Path | None = None,
        identity: Identity | None = None,
        earlier_seconds: float = 0,
        format_version: int = FORMAT_VERSION,
    ):
        self.folder, self.identity, self.earlier_seconds = folder, identity, earlier_seconds
        self.format_version = format_version
        self._started = self._saved = time.monotonic()

    @classmethod
    def open(cls, folder: Path, identity: Identity) -> "SavedRun":
        """The run that is saved there, if it is this one, or else a new one."""
        if not holds_run(folder):
            return cls(folder, identity)
        try:
            run = json.loads((folder / _RUN).read_bytes())
            if run["format_version"] > FORMAT_VERSION:
                raise InputError(f"A later version of Branchwise wrote {folder}. Upgrade, to go on with that run.")
            changes, seconds = differences(run["identity"], identity), run["seconds"]
        except (json.JSONDecodeError, KeyError) as error:
            raise _damage_error(folder / _RUN, error) from error
        if changes:
            raise InputError(
                f"{folder} holds another run: {'; '.join(changes)}.\n"
                "Give the same data and options to go on with it, or delete that folder to start again."
            )
        log.info("Going on with the run in %s.", folder)
        return cls(folder, identity, seconds, run["format_version"])

    @property
    def due(self) -> bool:
        return self.folder is not None and time.monotonic() - self._saved > _SECONDS_BETWEEN_SAVES

    def holds(self, member: str) -> bool:
        return self.folder is not None and any(self.folder.glob(f"{member}*"))

    def snapshot(self, name: str) -> Snapshot | None:
        if self.folder is None or not (path := self.folder / f"{name}.safetensors").exists():
            return None
        try:
            with safe_open(path, "numpy") as file:
                return Snapshot(json.loads(file.metadata()["record"]), {k: file.get_tensor(k) for k in file.keys()})  # noqa: SIM118
        except SafetensorError as error:
            raise _damage_error(path, error) from error

    def keep_snapshot(self, name: str, taken: Callable[[], Snapshot]) -> None:
        def write(path: Path) -> None:
            record, arrays = taken()
            save_file(arrays, path, {"record": json.dumps(record)})

        self._keep(f"{name}.safetensors", write)

    def member(self, name: str) -> tuple[Path, dict[str, Any]] | None:
        """The files and the record of a member whose training has ended."""
        if self.folder is None or not (self.folder / name).is_dir():
            return None
        return self.folder / name, json.loads((self.folder / name / _MEMBER).read_bytes())

    def keep_member(self, name: str, scorer: Scorer, record: dict[str, Any]) -> None:
        def write(folder: Path) -> None:
            folder.mkdir()
            scorer.save(folder)
            (folder / _MEMBER).write_text(json.dumps(record), encoding="utf-8")

        if self._keep(name, write) and self.folder:
            for snapshot in self.folder.glob(f"{name}.*"):
                snapshot.unlink()

    def _keep(self, name: str, write: Callable[[Path], None]) -> bool:
        """A save that fails leaves the one before, and is no reason to stop training."""
        if self.folder is None:
            return False
        self._saved = time.monotonic()
        seconds = self.earlier_seconds + self._saved - self._started
        run = json.dumps({"format_version": self.format_version, "identity": self.identity, "seconds": seconds})
        try:
            if not holds_run(self.folder):
                with write_atomically(self.folder) as new:
                    new.mkdir()
                    (new / _RUN).write_text(run, encoding="utf-8")
            with write_atomically(self.folder / name) as new:
                write(new)
            with write_atomically(self.folder / _RUN) as new:
                new.write_text(run, encoding="utf-8")
        except InputError as error:
            log.warning("Progress was not saved. %s", error)
            return False
        return True


def holds_run(folder: Path) -> bool:
    if (folder / _RUN).is_file():
        return True
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is where progress would be saved, but it holds something else. Move it first.")
    return False


def discard_run(folder: Path) -> None:
    if holds_run(folder):
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
            shutil.move(folder, scratch)  # at once, so that a crash leaves no half of it


def _damage_error(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} is damaged ({error}). Delete {path.parent} to start again.")
