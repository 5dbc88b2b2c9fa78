"""Which reader a taxonomy file gets."""

from collections.abc import Mapping

from branchwise.io.tables.lines import text_lines
from branchwise.io.tables.opening import open_table, require_file
from branchwise.io.tables.table import Source
from branchwise.io.taxonomy_files.from_table import table_taxonomy
from branchwise.io.taxonomy_files.lists import children_list, path_list
from branchwise.io.taxonomy_files.roles import Roles
from branchwise.io.taxonomy_files.skos import RDF_FORMATS, skos_taxonomy
from branchwise.labels.taxonomy import Taxonomy
from branchwise.support.errors import InputError


def read_taxonomy(source: Source, columns: Mapping[str, str] | None = None, path_sep: str = ">") -> Taxonomy:
    """`columns` names a table's columns by role. `path_sep` applies where the file has no ">" of its own."""
    require_file(source)
    suffix, roles = source.path.suffix.lower(), Roles(columns or {})
    if suffix in RDF_FORMATS:
        taxonomy = skos_taxonomy(source.path)
    elif suffix == ".taxonomy":
        taxonomy = children_list(str(source), text_lines(source))
    elif (table := open_table(source, roles, or_plain=not columns)).plain:
        lines = [row.cells[0] for row in table.rows]
        taxonomy = path_list(str(source), lines, ">" if any(" > " in line for line in lines) else path_sep)
    else:
        taxonomy = table_taxonomy(table, roles, path_sep)
    if not len(taxonomy):
        raise InputError(f"{source} has no nodes. Check that it is the taxonomy file.")
    return taxonomy
