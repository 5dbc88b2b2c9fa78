from pathlib import Path

import pytest
from samples import WORDS, read_csv, shop, write_csv

from branchwise.encoders import language


@pytest.mark.parametrize("multi_path", [False, True])
@pytest.mark.parametrize("encoder", [False, True])
def test_swapped_labels_come_first_and_no_row_is_lost(cli, monkeypatch, knowing_encoder, multi_path, encoder):
    monkeypatch.setattr(language, "ENGLISH_ENCODER", knowing_encoder if encoder else "no-such/encoder")
    texts, right = shop(300, multi_path=multi_path)
    labels, swapped = right.copy(), range(0, 300, 30)
    for row in swapped:
        labels[row] = next(path for path in list(WORDS)[row % 7 :] + list(WORDS) if path not in right[row])
    rows = [("no label", "tea", ""), ("no text", "", "Food"), *zip(map(str, range(300)), texts, labels, strict=True)]
    run = cli("audit", write_csv(Path("rows.csv"), [("sku", "text", "label"), *rows]), "-o", "out.csv")
    found = read_csv(Path("out.csv"))
    assert ("without a sentence encoder" in run.err) != encoder
    assert sorted((row["sku"], row["text"], row["label"]) for row in found) == sorted(rows)
    assert {row["sku"] for row in found[:10]} == set(map(str, swapped))
    for row in found[:10]:
        assert set(row["suggested"].split(" | ")) == set(right[int(row["sku"])].split(" | "))
        assert float(row["label_probability"]) < 0.3 < float(row["suggested_probability"])
        assert int(row["source_line"]) == int(row["sku"]) + 4
    assert [(row["sku"], row["suggested"]) for row in found[-2:]] == [("no label", ""), ("no text", "")]


def test_a_group_cannot_vouch_for_itself(cli):
    rows = [(*row, number) for number, row in enumerate(zip(*shop(200), strict=True))]
    rows += [(f"acme brand oolong tea {number}", "Tools > Saws", "acme") for number in range(12)]
    write_csv(Path("rows.csv"), [("text", "label", "maker"), *rows])
    for options, first in (([], 0), (["--group", "maker"], 12)):
        cli("audit", "rows.csv", "-o", "out.csv", "--overwrite", *options)
        found = read_csv(Path("out.csv"))
        assert sum(row["maker"] == "acme" and row["suggested"] != row["label"] for row in found) == first
