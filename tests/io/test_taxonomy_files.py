from pathlib import Path

import pytest

from branchwise import InputError
from branchwise.io.tables.table import Source
from branchwise.io.taxonomy_files.opening import read_taxonomy

NODES = {("Food",): "1", ("Food", "Tea"): "15", ("Food", "Tea", "Green"): "157", ("Tools",): "4"}


def read(folder, name, content, /, **columns):
    (folder / name).write_text(content, encoding="utf-8", newline="")
    return {node.path: node.id for node in read_taxonomy(Source(folder / name), columns)}


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# Version 1\n1 - Food\n15 - Food > Tea\n157 - Food > Tea > Green\n4 - Tools\n"),
        ("a.txt", "1   : Food\n15  : Food > Tea\n157 : Food > Tea > Green\n4   : Tools\n"),
        ("a.csv", "id,parent,name\n157,15,Green\n1,,Food\n15,1,Tea\n4,,Tools\n"),
        ("a.csv", "Our tree;;\nCode;Title;Parent code\n1;Food;0\n15;Tea;1\n157;Green;15\n4;Tools;0\n"),
        ("a.csv", "code,title\n1,Food\n15,Tea\n157,Green\n4,Tools\n"),
        ("a.csv", "id,level 1,level 2,level 3\n1,Food,,\n15,Food,Tea,\n157,Food,Tea,Green\n4,Tools,,\n"),
        (
            "a.tsv",
            "Unique ID\tParent\tName\tTier 1\tTier 2\n1\t\tFood\tFood\t\n15\t1\tTea\tWrong\tTea\n"
            "157\t15\tGreen\tFood\tGreen\n4\t\tTools\tTools\t\n",
        ),
    ],
)
def test_every_form_with_ids(tmp_path, name, content, saved):
    assert read(tmp_path, name, saved(content)) == NODES


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "Food > Tea > Green\nTools\n"), ("a.taxonomy", "Root\tFood\tTools\nFood\tTea\nTea\tGreen\n")],
)
def test_forms_without_ids(tmp_path, name, content):
    assert read(tmp_path, name, content) == dict.fromkeys(NODES)


def test_columns_can_be_named(tmp_path):
    content = "Nr,Oben,Wort\n1,,Food\n15,1,Tea\n157,15,Green\n4,,Tools\n"
    assert read(tmp_path, "a.csv", content, id="Nr", parent="Oben", name="Wort") == NODES


def test_a_range_is_the_parent_of_the_codes_in_it(tmp_path):
    found = read(tmp_path, "a.csv", "code,title\n31-33,Making\n311,Food\n332,Metal\n42,Trade\n")
    assert found == {("Making",): "31-33", ("Making", "Food"): "311", ("Making", "Metal"): "332", ("Trade",): "42"}


def test_a_skos_concept_with_two_parents_keeps_one_id(tmp_path):
    content = """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
        <urn:a> s:prefLabel "Physik"@de, "Physics"@en . <urn:b> s:prefLabel "Biology"; s:narrower <urn:c> .
        <urn:c> s:prefLabel "Biophysics"; s:broader <urn:a> ."""
    assert read(tmp_path, "a.ttl", content) == {
        ("Physics",): "urn:a",
        ("Biology",): "urn:b",
        ("Physics", "Biophysics"): "urn:c",
        ("Biology", "Biophysics"): "urn:c",
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,parent,name\n1,,Food\n2,9,Tea\n", 'line 3: the parent "9" has no row'),
        ("a.csv", "id,parent,name\n1,,Food\n1,,Tools\n", 'line 3: the id "1" is also on line 2'),
        ("a.csv", "x,y\n1,2\n", "taxonomy_columns="),
        ("a.txt", "Food >  > Tea\n", "line 1: .* empty level"),
        ("a.txt", "Food\n  Tea\n", "line 2: levels shown by indenting"),
        ("a.txt", "# nothing\n", "no nodes"),
        ("a.ttl", "not turtle", "as SKOS"),
        ("a.csv", "id,parent,name\n" + "".join(f"{n + 1},{n},x\n" for n in range(2000)), "depth limit of 32"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_taxonomy_gets_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_the_command_draws_the_tree_with_counts(cli):
    Path("a.csv").write_text("code,title\n1,Food\n15,Tea\n157,Green\n16,[bold]Rice\n4,Tools\n")
    assert cli("taxonomy", "a.csv").out.splitlines() == [
        "Food [1] (3 below)",
        "├── Tea [15] (1 below)",
        "│   └── Green [157]",
        "└── [bold]Rice [16]",
        "Tools [4]",
        "",
        "5 nodes, 3 without children. Per level: 2; 2; 1.",
    ]
