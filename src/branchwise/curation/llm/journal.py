"""The replies that have been paid for, in a file of JSON Lines beside the output. It holds no text of a row."""

import json
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from branchwise.support.digests import digest
from branchwise.support.errors import InputError

_HEADER = {"branchwise_replies": 1}


class Journal:
    """Without a path it keeps nothing. `output_digest` is that of the file that the last run wrote."""

    def __init__(self, path: Path | None) -> None:
        self.path, self.replies, self.output_digest, self._lock = path, dict[str, str](), None, threading.Lock()
        lines = path.read_bytes().splitlines() if path and path.is_file() else []
        if path and path.exists() and (path.is_dir() or (lines and lines[0] != json.dumps(_HEADER).encode())):
            raise InputError(f"{path} is where the replies would be kept, but it holds something else. Move it first.")
        for line in lines[1:]:
            with suppress(ValueError):  # a line that a crash cut short
                entry = json.loads(line)
                self.output_digest = entry.get("output", self.output_digest)
                self.replies |= entry.get("replies", {})

    def add(self, key: str, reply: str) -> None:
        self.replies[key] = reply
        self._append({"replies": {key: reply}})

    def note_output(self, output: Path) -> None:
        self._append({"output": digest(output)})

    def _append(self, entry: dict[str, Any]) -> None:
        if self.path is None:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, self.path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(_HEADER) * (not file.tell()) + "\n" + json.dumps(entry))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(
                f"Cannot keep the replies in {self.path}: {error.strerror}. Make room, and run it again."
            ) from error
