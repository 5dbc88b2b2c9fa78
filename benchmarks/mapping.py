"""How often `map` finds the publisher's own match, beside the cosine between paths with the same encoder."""

import csv
import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from measuring import parser, remember_vectors, report

import branchwise
from branchwise.encoders.embedding import embed_texts
from branchwise.io.tables.table import Source
from branchwise.io.taxonomy_files.opening import read_taxonomy
from branchwise.labels.taxonomy import Taxonomy


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def compare(old: Taxonomy, new: Taxonomy, official: dict[str, dict[str, set[str]]]) -> None:
    """`official` has, for each kind of pair, the new paths of each old one. The trees' ids are hidden."""
    old, new = (Taxonomy(replace(node, id=None) for node in tree) for tree in (old, new))
    proposed = {row["old_path"]: row["new_path"] for row in branchwise.map_taxonomies(old, new)}
    old_paths, new_paths = ([" > ".join(node.path) for node in tree] for tree in (old, new))
    nearest = (embed_texts(old_paths) @ embed_texts(new_paths).T).argmax(axis=1)
    by_cosine = {path: new_paths[number] for path, number in zip(old_paths, nearest, strict=True)}
    for kind, pairs in official.items():
        scores = {
            tool: 100 * sum(matches.get(path) in right for path, right in pairs.items()) / len(pairs)
            for tool, matches in (("branchwise", proposed), ("cosine", by_cosine))
        }
        report(pairs=kind, nodes=len(pairs), **scores)


def main() -> None:
    data = parser(__doc__).parse_args().data
    logging.disable(logging.WARNING)
    official = defaultdict(lambda: defaultdict(set))
    for row in read_rows(data / "shopify-to-google" / "pairs.csv"):
        official["Shopify to Google, " + ("easy" if row["easy"] == "1" else "hard")][row["from_path"]].add(
            row["to_path"]
        )
    compare(*(read_taxonomy(Source(data / "taxonomies" / name)) for name in ("shopify.txt", "google.txt")), official)

    trees = [read_taxonomy(Source(data / name)) for name in ("naics/taxonomy.csv", "naics-revision/taxonomy-2017.csv")]
    old_path, new_path = ({node.id: " > ".join(node.path) for node in tree} for tree in trees)
    successors = defaultdict(set)
    for row in read_rows(data / "naics-revision" / "2012-to-2017.csv"):
        successors[old_path[row["old"]]].add(new_path[row["new"]])
    compare(*trees, {"NAICS 2012 to 2017": successors})


if __name__ == "__main__":
    with remember_vectors():
        main()
