"""A taxonomy as lines of text."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from branchwise.labels.taxonomy import Node, NodePath, Taxonomy
from branchwise.support.errors import format_count


def draw_tree(tree: Taxonomy) -> Iterator[str]:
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
