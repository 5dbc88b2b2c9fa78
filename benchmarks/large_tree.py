"""HiDilated's size, step time and memory on generated trees of growing size."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from measuring import peak_gib, report

import branchwise
from branchwise.labels.taxonomy import Taxonomy

ROWS, WORDS = 4000, 16


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("sizes", nargs="*", type=int, default=[1250, 2500, 5000, 10_000], help="smallest first")
    for nodes in arguments.parse_args().sizes:
        paths: list[tuple[str, ...]] = [()]
        for number in range(nodes):  # ten children to a node
            paths.append((*paths[number // 10], f"node {number}"))
        taxonomy, rng = Taxonomy.from_paths(paths[1:]), np.random.default_rng(0)
        leaves = rng.choice(np.flatnonzero(taxonomy.is_leaf), (ROWS, 2))
        labels = [[taxonomy[leaf].path for leaf in pair] for pair in leaves]
        texts = [" ".join(map(str, rng.integers(200, size=WORDS))) for _ in labels]
        settings = {"epochs": 1, "node_names": False}  # the same rows and steps at every size
        model = branchwise.train(texts, labels, model="hidilated", taxonomy=taxonomy, settings=settings)
        [epoch], [member] = model.manifest["history"]["hidilated"]["epochs"], model.manifest["members"]
        step = 1000 * member["settings"]["train_minibatch_size"] / epoch["rows_per_second"]
        with tempfile.TemporaryDirectory() as scratch:
            model.save(scratch)
            size = sum(file.stat().st_size for file in Path(scratch).rglob("*.safetensors"))
        report(nodes=nodes, model_mib=round(size / 2**20), step_ms=round(step), peak_gib=peak_gib())


if __name__ == "__main__":
    main()
