"""`branchwise.map_taxonomies`."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.curation.mapping.matching import match_trees
from branchwise.curation.sheet import Records
from branchwise.data.corpus import Corpus, concatenate
from branchwise.data.label_writer import LabelWriter
from branchwise.data.options import DataOptions
from branchwise.data.reader import DataReader, FilePath, as_pair
from branchwise.io.writers.destination import Destination
from branchwise.labels.taxonomy import Label, Node, Taxonomy, format_path
from branchwise.support.errors import InputError, format_count
from branchwise.support.limits import check_count
from branchwise.support.option_names import spell
from branchwise.support.progress import log

OLD, NEW, OLD_PATH, NEW_PATH = "old", "new", "old_path", "new_path"

_DOUBTFUL = 0.8
_ROWS_PER_LABEL = 20


def map_taxonomies(
    old: FilePath | Taxonomy,
    new: FilePath | Taxonomy,
    *,
    examples: Any = None,
    top_k: int = 3,
    output: FilePath | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Records:
    """For each node of `old`, the least sure first, the likeliest node of `new` and `top_k - 1` others.

    `examples` is rows with labels from `old`, as a table or a pair (texts, labels). `migrate` takes the result as its
    mapping. With `output`, it is written there too.
    """
    from branchwise.encoders.embedding import embed_texts  # imports torch

    check_count("top_k", top_k)
    destination = Destination.checked(Path(output), None, overwrite, old, new, examples) if output else None
    reader = DataReader(**reading)
    options, rows = reader.options(), Corpus([])
    old_tree, new_tree = (replace(reader, taxonomy=tree).read_taxonomy(options) for tree in (old, new))
    if old_tree is None or new_tree is None:
        raise InputError("A mapping needs two taxonomies: the old one and the new one.")
    if examples is not None:
        rows = _read_examples(replace(reader, taxonomy=old_tree), examples, options, old_tree)
    best, chances = match_trees(old_tree, new_tree, rows, embed_texts, min(top_k, len(new_tree)))
    old_cell, new_cell = (
        partial(
            _write_node,
            LabelWriter(DataOptions(path_sep=options.path_sep, multi_sep=options.multi_sep, taxonomy_given=True), tree),
        )
        for tree in (old_tree, new_tree)
    )
    by_cell: dict[str, dict[str, Any]] = {}
    for number in np.argsort(chances[:, 0], kind="stable").tolist():
        node, (first, *others) = (
            old_tree[number],
            zip(map(new_tree.__getitem__, best[number]), chances[number].tolist(), strict=True),
        )
        record = {OLD: old_cell(node), NEW: new_cell(first[0]), "confidence": round(first[1], 4)}
        record |= {OLD_PATH: format_path(node.path), NEW_PATH: format_path(first[0].path)}
        for rank, (other, chance) in enumerate(others, 2):
            record |= {f"alternative_{rank}": new_cell(other), f"alternative_{rank}_path": format_path(other.path)}
            record[f"confidence_{rank}"] = round(chance, 4)
        by_cell.pop(old_cell(node), None)  # a concept with several parents keeps its surest match
        by_cell[old_cell(node)] = record
    records = list(by_cell.values())
    if destination:
        destination.write_dicts(records, [type(value) for value in records[0].values()])
        doubtful = sum(record["confidence"] < _DOUBTFUL for record in records)
        log.info(
            "Wrote %s to %s. Review the first %s, whose confidence is under %g.",
            format_count(len(records), "node"),
            output,
            f"{doubtful:,}",
            _DOUBTFUL,
        )
    return records


def _write_node(writer: LabelWriter, node: Node) -> str:
    return writer.cells((node.path,), by_id=True)[0]


def _read_examples(reader: DataReader, examples: Any, options: DataOptions, old: Taxonomy) -> Corpus:
    """The first few rows of each label."""
    kept, counts, unknown = [], Counter[Label](), 0
    for corpus in reader.read_labelled(reader.open(*as_pair(examples), options, name="examples"), options, old):
        rows = []
        for row, label in enumerate(corpus.labels):
            is_known = all(path in old.index for path in label)
            counts[label], unknown = counts[label] + 1, unknown + (not is_known)
            rows += [row] * (is_known and counts[label] <= _ROWS_PER_LABEL and bool(corpus.texts[row].strip()))
        kept.append(corpus.subset(rows))
    if unknown == counts.total():
        raise InputError(
            f"No label of {spell('examples')} is in the old taxonomy. Check {spell('label_columns')}, and which "
            "taxonomy comes first."
        )
    if unknown:
        log.warning("Left out %s whose label is not in the old taxonomy.", format_count(unknown, "example"))
    return concatenate(kept)
