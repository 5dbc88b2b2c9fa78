"""GloVe and word2vec text files: plain, .gz or .zip."""

import gzip
import zipfile
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from branchwise.support.errors import InputError, format_list, quote
from branchwise.support.option_names import spell_pair

_REMEDY = "Each line must hold a word and its numbers. Mend or remove that line, or download the file again."


def is_vector_file(name: str) -> bool:
    return Path(name).is_file() or Path(name).suffix.lower() in {".txt", ".vec", ".gz", ".zip"}


def read_vectors(path: Path, wanted: Container[str], first: int) -> dict[str, np.ndarray]:
    """The vectors of the `first` words and of the `wanted` ones, by lower-case word. Every line is checked."""
    try:
        with _open_vectors(path) as file:
            vectors = dict(_entries(file, path, wanted, first))
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"Cannot read the embeddings {path}: {error}. Check the path and the download.") from error
    if not vectors:
        raise InputError(f"{path} holds no word vectors. Give a GloVe or word2vec text file.")
    return vectors


@contextmanager
def _open_vectors(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    archive = next((part for part in (path, path.parent) if part.suffix.lower() == ".zip"), None)
    if archive is None:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(archive) as bundle:
        names = [name for name in bundle.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        chosen = [name for name in names if archive == path or Path(name).name == path.name]
        if len(chosen) != 1:
            raise InputError(
                f"{archive} holds {format_list(names)}. Name one: "
                f"{spell_pair('settings', 'embeddings', str(archive / 'NAME'))}"
            )
        with bundle.open(chosen[0]) as file:
            yield file


def _entries(
    lines: Iterable[bytes], path: Path, wanted: Container[str], first: int
) -> Iterator[tuple[str, np.ndarray]]:
    width, seen = 0, set[str]()
    for number, line in enumerate(lines, 1):
        fields = line.removeprefix(b"\xef\xbb\xbf").split()
        if not fields or (not width and len(fields) == 2 and b"".join(fields).isdigit()):  # word2vec's header
            continue
        width = width or max(1, len(fields) - 1)
        if len(fields) > width + 1 and _numbers(fields[-width - 1 : -width]) is None:
            continue  # a phrase with spaces, as in GloVe 840B: never one of our tokens
        if len(fields) != width + 1:
            raise InputError(f"{path}, line {number}: {len(fields) - 1} numbers, where {width} are expected. {_REMEDY}")
        word = fields[0].decode(errors="replace").lower()
        if word not in seen and (len(seen) < first or word in wanted):
            if (vector := _numbers(fields[1:])) is None:
                raise InputError(f"{path}, line {number}: the vector of {quote(word)} is not all numbers. {_REMEDY}")
            seen.add(word)
            yield word, vector


def _numbers(fields: list[bytes]) -> np.ndarray | None:
    try:
        vector = np.array(fields, dtype=np.float32)
    except ValueError:
        return None
    return vector if np.isfinite(vector).all() else None
