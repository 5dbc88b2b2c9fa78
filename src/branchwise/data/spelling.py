"""When two spellings are one name."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping

from branchwise.taxonomy import NodePath

_INVISIBLE = "\ufeff\u200b\u2060\u00ad\u200e\u200f"


def tidy(name: str) -> str:
    """The name with single plain spaces between its words, and no invisible marks."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.translate(dict.fromkeys(map(ord, _INVISIBLE))))
    return " ".join(name.split())


def folded(name: str) -> str:
    """The same for names that differ only in case, spacing or Unicode form."""
    return tidy(unicodedata.normalize("NFKC", name).casefold())


def folded_path(path: NodePath) -> NodePath:
    return tuple(map(folded, path))


def commonest_spellings(rows: Mapping[NodePath, int]) -> dict[NodePath, NodePath]:
    """For each path as written, with its number of rows: the path in the spelling that most rows use."""
    keys = {path: folded_path(path) for path in rows}
    votes: defaultdict[NodePath, Counter[str]] = defaultdict(Counter)
    for path, key in sorted(keys.items()):  # sorted, so that a tie does not depend on the order of the rows
        for depth, name in enumerate(path, 1):
            votes[key[:depth]][tidy(name)] += rows[path]
    winner = {key: names.most_common(1)[0][0] for key, names in votes.items()}
    return {path: tuple(winner[key[:depth]] for depth in range(1, len(key) + 1)) for path, key in keys.items()}
