"""A user's abbreviations, which are expanded in the same way in training and in prediction."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

from branchwise.support.spelling import as_typed, word_pattern


class Abbreviations:
    """Whole words are matched in any case, the longest short form first. What was expanded is not read again."""

    def __init__(self, long_by_short: Mapping[str, str]) -> None:
        self.long_by_short = dict(long_by_short)
        self._long = {short_form_key(short): long for short, long in long_by_short.items()}
        self._longest = Counter[str]()  # the most tokens of a short form, by its first
        for key in self._long:
            self._longest[key[0]] = max(self._longest[key[0]], len(key))

    def expand(self, text: str) -> str:
        tokens = list(_token_pattern().finditer(text := as_typed(text)))
        folded, pieces, copied, place = [token[0].casefold() for token in tokens], [], 0, 0
        while place < len(tokens):
            sizes = range(min(self._longest[folded[place]], len(tokens) - place), 0, -1)
            size = next((size for size in sizes if tuple(folded[place : place + size]) in self._long), 0)
            if size:
                end = tokens[place + size - 1].end()
                gap = " " * text[end : end + 1].isalnum()  # as after the "w/" of "w/lid"
                pieces += [text[copied : tokens[place].start()], self._long[tuple(folded[place : place + size])], gap]
                copied = end
            place += size or 1
        return "".join([*pieces, text[copied:]])


def expand_all(abbreviations: Abbreviations | None, texts: Sequence[str]) -> list[str]:
    return list(map(abbreviations.expand, texts) if abbreviations else texts)


@cache
def _token_pattern() -> re.Pattern[str]:
    return re.compile(rf"{word_pattern()}(?:'{word_pattern()})*|\S")


def short_form_key(short: str) -> tuple[str, ...]:
    return tuple(_token_pattern().findall(as_typed(short).casefold()))
