"""When two spellings are one name."""

import unicodedata

_INVISIBLE = "\ufeff\u200b\u2060\u00ad\u200e\u200f"


def tidy(name: str) -> str:
    """The name with single plain spaces between its words, and no invisible marks."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.translate(dict.fromkeys(map(ord, _INVISIBLE))))
    return " ".join(name.split())


def fold_spelling(name: str) -> str:
    """The same for names that differ only in case, spacing or Unicode form."""
    return tidy(unicodedata.normalize("NFKC", name).casefold())
