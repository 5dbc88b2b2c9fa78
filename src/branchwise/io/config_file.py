"""Settings from a flat JSON or TOML file."""

import json
import tomllib
from pathlib import Path
from typing import Any

from branchwise.support.errors import InputError


def read_config(path: Path) -> dict[str, Any]:
    is_toml = path.suffix.lower() == ".toml"
    try:
        values = (tomllib if is_toml else json).loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise InputError(
            f"{path} is not {'TOML' if is_toml else 'JSON'} in UTF-8: {error}. "
            "Mend it there. A TOML file's name must end in .toml."
        ) from error
    if not isinstance(values, dict):
        raise InputError(f'{path} must hold one object of settings, such as {{"epochs": 3}}.')
    return values
