"""naics with a third of its training codes cut to three digits: read as partial labels, or left out."""

import csv

import numpy as np
from measuring import parser, report

import branchwise


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="linear")
    given = arguments.parse_args()
    folder, parts = given.data / "naics", []
    for part in ("train", "test"):
        with (folder / f"{part}.csv").open(encoding="utf-8", newline="") as file:
            parts.append(np.array([(row["text"], row["code"]) for row in csv.DictReader(file)], dtype=object).T)
    (texts, codes), test = parts
    cut = np.random.default_rng(0).permutation(len(texts)) < len(texts) // 3
    codes[cut] = [code[:3] for code in codes[cut]]
    for name, rows in (("partial", slice(None)), ("left out", ~cut)):
        model = branchwise.train(
            texts[rows], codes[rows], model=given.model, taxonomy=folder / "taxonomy.csv", inner_labels="partial"
        )
        figures = model.evaluate(*test)
        report(
            cut_rows=name,
            micro_f1=100 * figures["micro_f1"],
            path_accuracy=100 * figures["path_accuracy"],
            answers_at_three_digits=sum(len(answer.id) == 3 for answer in model.predict(test[0])),
        )


if __name__ == "__main__":
    main()
