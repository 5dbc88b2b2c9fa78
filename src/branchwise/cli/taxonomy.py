"""`branchwise taxonomy`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument

from branchwise.cli.data_flags import EncodingOption, JsonFlag, PathSepOption, SheetOption, TaxonomyColumns, pairs
from branchwise.cli.terminal import print_json, print_lines
from branchwise.data.options import DataOptions
from branchwise.io.tables.table import Source
from branchwise.labels.taxonomy import Node, NodePath, Taxonomy
from branchwise.support.errors import format_count


def taxonomy(
    file: Annotated[Path, Argument(help="A list of paths, a table, a list of codes, .taxonomy or SKOS.")],
    taxonomy_column: TaxonomyColumns = None,
    path_sep: PathSepOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Draw the tree in a taxonomy file."""
    from branchwise.io.taxonomy_files.opening import read_taxonomy

    separator = (DataOptions(path_sep=path_sep) if path_sep else DataOptions()).between_levels
    tree = read_taxonomy(Source(file, encoding, sheet), pairs("--taxonomy-column", taxonomy_column), separator)
    if as_json:
        print_json([node.to_dict() for node in tree])
    else:
        print_lines(_draw_tree(tree))


def _draw_tree(tree: Taxonomy) -> Iterator[str]:
    children: defaultdict[NodePath, list[Node]] = defaultdict(list)
    for node in tree:
        children[node.path[:-1]].append(node)
    below = Counter(node.path[:depth] for node in tree for depth in range(len(node.path)))

    def branches(parent: NodePath, indent: str) -> Iterator[str]:
        for node in children[parent]:
            twig, stem = ("└── ", "    ") if node is children[parent][-1] else ("├── ", "│   ")
            code = f" [{node.id}]" if node.id else ""
            count = f" ({below[node.path]:,} below)" if below[node.path] else ""
            yield f"{indent}{twig * bool(parent)}{node.path[-1]}{code}{count}"
            yield from branches(node.path, indent + stem * bool(parent))

    yield from branches((), "")
    sizes = "; ".join(f"{size:,}" for size in tree.level_sizes)
    yield f"\n{format_count(len(tree), 'node')}, {tree.is_leaf.sum():,} without children. Per level: {sizes}."
