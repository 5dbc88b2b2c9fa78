import random
from pathlib import Path

import pytest
from samples import write_csv

from branchwise.data.checks.similar import similar_pairs

SOUND = [(f"{word} {number}", f"Shop > {word}") for word in ("tea", "saw") for number in range(5)]  # lines 2 to 11
LONG = "one two three four five six seven eight nine"


@pytest.fixture
def found(cli):
    def lines_by_kind(rows, *options, header=("text", "label")):
        run = cli("check", write_csv(Path("rows.csv"), [header, *SOUND, *rows]), "--json", *options)
        assert all(finding["remedy"] for finding in run.json["findings"])
        return {finding["kind"]: finding["lines"] for finding in run.json["findings"]}

    return lines_by_kind


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([], {}),
        ([("anvil", "Shop > anvil")], {"rare_classes": [12]}),
        ([("TEA 1", "Shop > saw")], {"conflicting_labels": [3, 12]}),
        ([(LONG, "Shop > tea"), (LONG + " ten", "Shop > tea")], {"near_duplicates": [12, 13]}),
        ([("word " * 200, "Shop > tea")], {"long_texts": [12]}),
        ([("", "Shop > tea"), ("mint", "")], {"no_text": [12], "no_label": [13]}),
        ([("mint", "shop > TEA")], {"merged_spellings": [12]}),
        ([("basket", "Shop")], {"inner_labels": [12]}),
        ([("big saw,Shop > saw\nsaw 12", "Shop > saw"), ("tea,\nloose", "Shop > tea")], {"swallowed_rows": [12]}),
    ],
)
def test_each_fault_is_found_on_its_lines(found, rows, expected):
    assert found(rows) == expected


def test_near_duplicates_in_one_group_are_no_fault(found):
    rows = [(LONG, "Shop > tea", "g"), (LONG + " ten", "Shop > tea", "g")]
    assert found(rows, "--group", "maker", header=("text", "label", "maker")) == {}


def test_overlap_with_the_held_out_file(found):
    write_csv(Path("valid.csv"), [("text", "label"), ("mint", "Shop > tea"), ("Saw 3", "Shop > saw")])
    assert found([], "--valid", "valid.csv") == {"valid_overlap": [3]}


def test_labels_outside_the_taxonomy_and_classes_without_rows(cli, found, linear):
    Path("tree.txt").write_text("Shop > tea\nShop > saw\nShop > coffee\n")
    rows = [("beans", "Shop > cofee"), ("pods", "Shop > cofee")]
    assert found(rows, "--taxonomy", "tree.txt") == {"unknown_labels": [12, 13], "empty_classes": []}
    error = linear("rows.csv", "--taxonomy", "tree.txt", status=2).err
    assert "2 rows" in error and "lines 12, 13" in error and 'nearest is "Shop > coffee"' in error
    assert "Left out 2 rows" in linear("rows.csv", "--taxonomy", "tree.txt", "--skip-unknown").err
    assert cli("evaluate", "model", "rows.csv", "--json").json["rows"] == 12
    assert cli("evaluate", "model", "rows.csv", "--json", "--skip-unknown").json["rows"] == 10


def test_rows_and_nodes_per_level(cli):
    rows = [("text", "label"), ("a", "A > B > C | D"), ("b", "A > E"), ("c", "D"), ("d", "")]
    figures = cli("check", write_csv(Path("rows.csv"), rows), "--json").json
    assert [figures[name] for name in ("rows", "nodes", "depth", "multi_path")] == [3, 5, 3, True]
    assert figures["levels"] == [{"nodes": 2, "rows": 3}, {"nodes": 2, "rows": 2}, {"nodes": 1, "rows": 1}]


def test_train_prints_only_the_serious_findings(linear):
    rows = [("text", "label"), *SOUND, ("tea 1", "Shop > saw"), ("anvil", "Shop > anvil")]
    notes = linear(write_csv(Path("rows.csv"), rows)).err
    assert "different labels" in notes and "fewer than" not in notes


def test_minhash_finds_nearly_all_that_comparing_every_pair_finds():
    rng, sets = random.Random(0), []
    for _ in range(200):
        words = rng.sample(range(500), 12)
        sets += [set(words[:10]), set(words[rng.randint(0, 2) : rng.randint(10, 12)])]
    exact = {(a, b) for b in range(400) for a in range(b) if len(sets[a] & sets[b]) / len(sets[a] | sets[b]) >= 0.8}
    pairs = set(map(tuple, similar_pairs([" ".join(map(str, words)) for words in sets]).tolist()))
    assert pairs <= exact and len(pairs) > 0.95 * len(exact) > 50
