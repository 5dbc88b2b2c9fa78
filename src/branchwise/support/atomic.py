"""Writing a file or folder so that it appears whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from branchwise.support.errors import InputError
from branchwise.support.option_names import spell


def sibling_path(path: Path, suffix: str) -> Path:
    """Where something that belongs to `path` is kept."""
    named = path if path.name and path.name != ".." else path.resolve()
    return named.with_name(named.name + suffix)


def check_writable(target: Path) -> None:
    """Fail now if `target` could not be written later."""
    folder = next(parent for parent in target.resolve().parents if parent.exists())
    with _explain_errors(target):
        os.rmdir(tempfile.mkdtemp(dir=folder))


def check_new_file(target: Path, overwrite: bool, *inputs: object) -> None:
    """Fail now if results from the files among `inputs` should not, or could not, be written to `target`."""
    if target.exists():
        files = [Path(source) for source in inputs if isinstance(source, str | os.PathLike)]
        if not target.is_file() or any(file.exists() and target.samefile(file) for file in files):
            raise InputError(f"{target} is {'the input' if target.is_file() else 'not a file'}. Choose another name.")
        if target.stat().st_size and not overwrite:
            raise InputError(f"{target} already exists. Choose another name, or give {spell('overwrite', True)}.")
    check_writable(target)


@contextmanager
def write_atomically(target: Path) -> Iterator[Path]:
    """Yield a path beside `target`. What the block writes there takes the target's place if the block ends well."""
    with _explain_errors(target):
        final = target.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{final.name}.", dir=final.parent))
        new, old = scratch / "new", scratch / "old"
        try:
            yield new
            _flush(new)
            if new.is_dir() and final.exists():  # a folder cannot be renamed over another
                final.rename(old)
            new.replace(final)
        finally:
            if old.exists() and not final.exists():
                old.rename(final)
            shutil.rmtree(scratch, ignore_errors=True)


def _flush(path: Path) -> None:
    for file in [path, *path.rglob("*")]:
        if file.is_file():
            with file.open("r+b") as handle:
                os.fsync(handle.fileno())


@contextmanager
def _explain_errors(target: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot write {target}: {cause}. Choose a place that you can write to and that has room."
        ) from error
