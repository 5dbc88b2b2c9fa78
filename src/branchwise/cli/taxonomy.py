"""`branchwise taxonomy`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from branchwise.cli.data_flags import EncodingOption, JsonFlag, PathSepOption, SheetOption, TaxonomyColumns, parse_pairs
from branchwise.cli.terminal import print_result


def taxonomy(
    file: Annotated[Path, Argument(help="A list of paths, a table, a list of codes, .taxonomy or SKOS.")],
    taxonomy_column: TaxonomyColumns = None,
    path_sep: PathSepOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Draw the tree in a taxonomy file."""
    from branchwise.data.reader import DataReader
    from branchwise.labels.drawing import draw_tree

    columns = parse_pairs("--taxonomy-column", taxonomy_column)
    reader = DataReader(taxonomy=file, taxonomy_columns=columns, path_sep=path_sep or None, encoding=encoding)
    tree = reader.read_taxonomy(reader.options(), sheet)
    assert tree
    print_result([node.to_dict() for node in tree], as_json, lambda _: draw_tree(tree))
