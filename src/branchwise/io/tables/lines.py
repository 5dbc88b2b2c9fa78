"""A text file's lines."""

import re
import sys
from collections.abc import Iterator

from branchwise.io.tables.table import Source
from branchwise.support.errors import InputError, quote
from branchwise.support.option_names import spell

_UNDECODED = re.compile("[\udc80-\udcff]")


def text_lines(source: Source) -> Iterator[str]:
    """With their line ends. A line that is not in the source's encoding is named."""
    encoding, number = source.encoding or "UTF-8", 0
    file = sys.stdin.fileno() if source.is_stdin else source.path
    try:
        with open(file, encoding=encoding, errors="surrogateescape", newline="", closefd=not source.is_stdin) as lines:
            for number, line in enumerate(lines, 1):
                if (not line.isascii() and _UNDECODED.search(line)) or (number == 1 and "\0" in line):
                    raise _wrong_encoding(source, number, encoding)
                yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise _wrong_encoding(source, number + 1, encoding) from error
    except LookupError as error:
        raise InputError(
            f"There is no {spell('encoding')} {quote(encoding)}. Usual ones: utf-8, cp1252, utf-16."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Check the path and its permissions.") from error


def _wrong_encoding(source: Source, line: int, encoding: str) -> InputError:
    return InputError(
        f"{source}, line {line}: this is not {encoding} text. Save the file as UTF-8, or name its encoding: "
        f"{spell('encoding', 'cp1252')} for Excel's Western CSV, {spell('encoding', 'utf-16')} for its Unicode text."
    )
