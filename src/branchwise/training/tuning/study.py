"""Opening the Optuna study, in a journal file or a database."""

import re
import time
from pathlib import Path

import optuna
from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from sqlalchemy.exc import SQLAlchemyError

from branchwise.support.atomic import check_writable
from branchwise.support.errors import InputError
from branchwise.support.option_names import spell

_ATTEMPTS = 3  # workers that start together collide while one of them makes the tables


def open_study(name: str, place: str | Path) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = _database(place) if isinstance(place, str) and "://" in place else _journal(Path(place))
    pruner = optuna.pruners.MedianPruner(n_startup_trials=3)
    return optuna.create_study(study_name=name, storage=storage, pruner=pruner, load_if_exists=True)


def _journal(path: Path) -> BaseStorage:
    check_writable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("a+b") as file:
            file.seek(0)
            if not b'{"op_code"'.startswith(file.read(10)):
                raise ValueError("it holds something else")
        return JournalStorage(JournalFileBackend(str(path), JournalFileOpenLock(str(path))))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot keep the study in {path}: {error}. Move it, or give {spell('storage')}.") from error


def _database(url: str, attempts: int = _ATTEMPTS) -> BaseStorage:
    try:
        return RDBStorage(url)
    except (ImportError, SQLAlchemyError, ValueError, RuntimeError) as error:
        if attempts > 1 and not isinstance(error, ImportError):
            time.sleep(1)
            return _database(url, attempts - 1)
        shown, cause = re.sub(r"://.*@", "://...@", url), str(error.__cause__ or error).strip().splitlines()[0]
        raise InputError(
            f"Cannot open the {spell('storage')} {shown}: {cause.replace(url, shown)}\n"
            "Check the URL, and that its driver is installed. An example is sqlite:///study.db"
        ) from None
