"""Taxonomies in tables: by parents, by paths or tiers, or by the codes' prefixes, in that order of trust."""

import re
from collections import defaultdict
from typing import Any

from branchwise.io.cells import cell_text, is_sequence
from branchwise.io.tables.table import Row, Table, is_blank
from branchwise.io.taxonomy_files.codes import nest_by_prefix
from branchwise.io.taxonomy_files.concepts import Concept, unfold_concepts
from branchwise.io.taxonomy_files.lists import from_numbered_nodes
from branchwise.io.taxonomy_files.roles import Roles, tier_columns
from branchwise.labels.taxonomy import Node, Taxonomy
from branchwise.support.errors import InputError, quote
from branchwise.support.progress import log
from branchwise.support.spelling import fold_spelling, tidy

_BETWEEN_EXAMPLES = re.compile(r"[;|\n]")
_NO_PARENT = {"", "0", "-1", "-", "root", "null", "none"}  # unless a node has that id


def table_taxonomy(table: Table, roles: Roles, separator: str) -> Taxonomy:
    column, tiers = roles.numbers(table.origin.name, table.columns), tier_columns(table.columns)
    rows = [row for row in table.rows if not is_blank(row)]
    if "description" in column and not tiers and not column.keys() & {"name", "path"}:
        column["name"] = column.pop("description")

    def cell(row: Row, role: str) -> str:
        return tidy(cell_text(row.cells[column[role]])) if role in column else ""

    def examples(row: Row) -> tuple[str, ...]:
        value = row.cells[column["examples"]] if "examples" in column else ""
        listed = map(cell_text, value) if is_sequence(value) else _BETWEEN_EXAMPLES.split(cell_text(value))
        return tuple(filter(None, map(tidy, listed)))

    def names(row: Row) -> Any:
        if tiers and "path" not in column:
            return [row.cells[number] for number in tiers]
        value = row.cells[column.get("path", column.get("name", 0))]
        return value if is_sequence(value) else cell_text(value).split(separator)

    mostly_paths = sum(separator in cell(row, "name") for row in rows) > len(rows) / 4
    if "parent" not in column and ("path" in column or tiers or mostly_paths or "id" not in column):
        nodes = (
            (
                row.line,
                Node(
                    tuple(map(cell_text, names(row))),
                    cell(row, "id") or None,
                    cell(row, "description") or None,
                    examples(row),
                ),
            )
            for row in rows
        )
        return from_numbered_nodes(table.origin.name, table.origin.unit, nodes)

    concepts: dict[str, Concept] = {}
    for row in rows:
        code, name, place = cell(row, "id"), cell(row, "name"), table.origin.at(row.line)
        key = code if "id" in column else name
        if sum(bool(cell_text(value).strip()) for value in row.cells) == 1 and (not key or (" " in code and not name)):
            log.warning("%s is read as a remark, not as a node.", place)
            continue
        if not key:
            raise InputError(
                f"{place}: the row has no {'id' if 'id' in column else 'name'}. Give it one, or remove it."
            )
        concept = concepts.setdefault(
            key, Concept(name or code, code or None, cell(row, "description") or None, examples=examples(row))
        )
        if concept.name != (name or code):
            raise InputError(f"{place}: the id {quote(key)} is also on {table.origin.unit} {concept.line}. Change one.")
        concept.line = concept.line or row.line
        concept.parents.append(cell(row, "parent"))
    if "parent" in column:
        _link_parents(table, concepts)
    else:
        nest_by_prefix(table.origin.name, concepts)
    return unfold_concepts(table.origin.name, concepts)


def _link_parents(table: Table, concepts: dict[str, Concept]) -> None:
    """Replace each parent as it is written, an id or a name, by its key."""
    keys: defaultdict[str, set[str]] = defaultdict(set)
    for key, concept in concepts.items():
        keys[fold_spelling(key)].add(key)
        keys[fold_spelling(concept.name)].add(key)
    for concept in concepts.values():
        written, concept.parents = concept.parents, []
        for parent in written:
            matches = {parent} if parent in concepts else keys[fold_spelling(parent)]
            if len(matches) == 1:
                concept.parents += matches
            elif matches or fold_spelling(parent) not in _NO_PARENT:
                raise InputError(
                    f"{table.origin.at(concept.line or 0)}: the parent {quote(parent)} "
                    f"{'fits several rows' if matches else 'has no row of its own'}. "
                    "Give the id of one row, or leave the cell empty for a top-level node."
                )
