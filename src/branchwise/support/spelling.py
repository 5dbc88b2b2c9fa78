"""When two spellings are one name, and how a text is shown safely."""

import re
import unicodedata
from functools import cache

_INVISIBLE = "\ufeff\u200b\u2060\u00ad\u200e\u200f"
_AS_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def tidy(name: str) -> str:
    """The name with single plain spaces between its words, and no invisible marks."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.translate(dict.fromkeys(map(ord, _INVISIBLE))))
    return " ".join(name.split())


def fold_spelling(name: str) -> str:
    """The same for names that differ only in case, spacing or Unicode form."""
    return tidy(unicodedata.normalize("NFKC", name).casefold())


def as_typed(text: str) -> str:
    """Without the curly quotes, dashes and ligatures of word processors. Models store hashes of the result."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_AS_TYPED)


def escape_controls(text: str) -> str:
    """With the characters that would steer a terminal spelled out, in the way that JSON spells them."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


@cache
def word_pattern() -> str:
    """A regular expression for a word. \\w alone ends at each combining mark, which are the vowels of many scripts."""
    marks = "".join(chr(code) for code in range(0x300, 0x1E950) if unicodedata.category(chr(code))[0] == "M")
    return rf"\w[\w{marks}]*"
