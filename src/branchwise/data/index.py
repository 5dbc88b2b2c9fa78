"""The index: texts with settled labels, which are looked up before any model is asked."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from branchwise.data.abbreviations import Abbreviations, expand_all
from branchwise.data.corpus import read_windows
from branchwise.data.hashed_labels import HashedLabels
from branchwise.data.label_reader import LabelReader, ParsedLabel
from branchwise.data.options import DataOptions
from branchwise.data.reader import DataReader, as_pair
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Label, deepest, format_label, format_path
from branchwise.support.digests import hash_64
from branchwise.support.errors import InputError, format_count, quote
from branchwise.support.option_names import spell
from branchwise.support.progress import log
from branchwise.support.spelling import fold_spelling

_GAP_IN_NUMBER = re.compile(r"(\d)\W+(?=\d)")  # 1.5 is not 15
_SHARP = re.compile(r"#(?<=[a-z]#)")  # and C# is not C
_ASCII_GAPS = bytes(code for code in range(128) if unicodedata.category(chr(code))[0] in "PZC")


def index_hashes(texts: Sequence[str]) -> np.ndarray:
    """The same for texts that differ only in case, punctuation or spacing. Models store these hashes."""
    return np.array([hash_64(_strip_gaps(text)) for text in texts], dtype=np.uint64)


def _strip_gaps(text: str) -> str:
    text = text.lower() if text.isascii() else fold_spelling(text)
    kept = _GAP_IN_NUMBER.sub(r"\1^", _SHARP.sub("^", text) if "#" in text else text)
    if kept.isascii():
        kept = kept.encode().translate(None, _ASCII_GAPS).decode()
    else:
        kept = "".join(character for character in kept if unicodedata.category(character)[0] not in "PZC")
    return kept or "".join(text.split())


def read_index(
    reader: DataReader, data: Any, options: DataOptions, space: LabelSpace, abbreviations: Abbreviations | None
) -> HashedLabels:
    """An entry with the empty label means "never code this"."""
    table = reader.open(*as_pair(data), replace(options, group=None), name="index")
    labels, entries, unsettled = LabelReader(options, space.taxonomy), dict[int, tuple[Label, int]](), 0
    check = cache(partial(_check_entry, labels, space))
    for corpus in read_windows(table):
        hashes, is_real = index_hashes(expand_all(abbreviations, corpus.texts)).tolist(), corpus.is_real
        unsettled += int((~is_real).sum())
        for row in np.flatnonzero(is_real).tolist():
            text, line, parsed = (
                corpus.texts[row],
                corpus.lines[row],
                labels.read(corpus.written_labels[row], corpus.place(row)),
            )
            label, problem = check(parsed)
            if problem or not text.strip():
                raise InputError(
                    f"{corpus.place(row)}: {problem or 'the entry has no text. Fill it in, or remove the row.'}"
                )
            first_label, first_line = entries.setdefault(hashes[row], (label, line))
            if first_label != label:
                shown = " and ".join(
                    quote(format_label(each), 200) if each else "no label" for each in (first_label, label)
                )
                raise InputError(
                    f"{table.origin.lines([first_line, line])}: the index gives {quote(text)} both {shown}. Keep one. "
                    "Case, punctuation and spacing do not tell entries apart."
                )
    if unsettled:
        log.warning("Left %s out of the index, because a model decided them.", format_count(unsettled, "row"))
    if not entries:
        raise InputError(f"{table.origin.name} has no entries. Give it texts and their settled labels.")
    return HashedLabels.from_counts({(text_hash, label): 1 for text_hash, (label, _) in entries.items()})


def _check_entry(labels: LabelReader, space: LabelSpace, parsed: ParsedLabel) -> tuple[Label, str]:
    """The label, and what is wrong with it."""
    label = deepest(parsed.paths)
    if parsed.unknown:
        guess = labels.finder and labels.finder.nearest(parsed.unknown[0])
        return label, (
            f"{quote(format_path(parsed.unknown[0]), 200)} is not in the taxonomy"
            f"{f'; the nearest is {quote(guess, 200)}' if guess else ''}. Mend it, or give a {spell('taxonomy')} that "
            "has it."
        )
    if len(label) > 1 and not space.multi_path:
        return label, "the entry has several paths, and the model gives one. Keep one."
    if any(map(space.is_partial, label)):
        return label, "the label is partial, so it settles nothing. Finish it, or remove the row."
    return label, ""
