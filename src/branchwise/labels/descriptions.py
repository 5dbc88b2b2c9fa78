"""All that a taxonomy says of its nodes, as texts to match others against."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from branchwise.labels.taxonomy import Node, node_texts

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n+")
_LISTED_EXAMPLES = re.compile(r"\b(?:illustrative examples?|examples?(?: include)?|e\.g\.)\s*[:,]\s*", re.IGNORECASE)
_EXCLUSION = re.compile(r"(excludes?|excluding|does not include|not included?|see also)\b", re.IGNORECASE)
_MOST_SENTENCES, _MOST_EXAMPLES = 6, 30


class NodeTexts(NamedTuple):
    """A kind of text that the node lacks is empty. So is one without letters, which is a code."""

    name: list[str]
    path: list[str]
    sentences: list[str]
    examples: list[str]


def describe_node(node: Node) -> NodeTexts:
    """A sentence that says what does not belong to the node would draw just those texts, so it is left out."""
    names = list(dict.fromkeys(text for name in node.path for text in node_texts(name, None)))
    sentences, examples = [], list(node.examples)
    for sentence in _SENTENCE_END.split(node.description or ""):
        before, *listed = _LISTED_EXAMPLES.split(sentence.strip(), maxsplit=1)
        if not _EXCLUSION.match(before):
            sentences += node_texts("", before)
            examples += [example.strip(" .)") for example in "".join(listed).split(",")]
    examples = [text for example in examples for text in node_texts("", example)]
    name = node_texts(next(filter(None, reversed(node.path))), None)
    return NodeTexts(name, [" > ".join(names)] * bool(names), sentences[:_MOST_SENTENCES], examples[:_MOST_EXAMPLES])


def mix_texts(nodes: Sequence[NodeTexts], weights: Sequence[float]) -> tuple[list[str], sparse.csr_array]:
    """The distinct texts, and how much each counts for each node. A kind's weight is shared among its texts."""
    numbers: dict[str, int] = {}
    entries = [
        (weight / math.sqrt(len(texts)), row, numbers.setdefault(text, len(numbers)))
        for row, node in enumerate(nodes)
        for texts, weight in zip(node, weights, strict=True)
        for text in texts * bool(weight)
    ]
    values, rows, columns = np.reshape(entries, (-1, 3)).T
    cells = values.astype(np.float32), (rows.astype(int), columns.astype(int))
    return list(numbers), sparse.csr_array(cells, shape=(len(nodes), len(numbers)))
