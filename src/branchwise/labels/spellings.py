"""Choosing one spelling for names that are written in several ways."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from branchwise.labels.taxonomy import NodePath
from branchwise.support.spelling import fold_spelling, tidy


def fold_path(path: NodePath) -> NodePath:
    return tuple(map(fold_spelling, path))


def commonest_spellings(rows: Mapping[NodePath, int]) -> dict[NodePath, NodePath]:
    """For each path as written, with its number of rows: the path in the spelling that most rows use."""
    keys = {path: fold_path(path) for path in rows}
    votes: defaultdict[NodePath, Counter[str]] = defaultdict(Counter)
    for path, key in sorted(keys.items()):  # sorted, so that a tie does not depend on the order of the rows
        for depth, name in enumerate(path, 1):
            votes[key[:depth]][tidy(name)] += rows[path]
    winner = {key: names.most_common(1)[0][0] for key, names in votes.items()}
    return {path: tuple(winner[key[:depth]] for depth in range(1, len(key) + 1)) for path, key in keys.items()}
