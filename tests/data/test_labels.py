import numpy as np
import pandas as pd
import pytest

from branchwise import InputError
from branchwise.data.dataset import build_dataset
from branchwise.data.options import DataOptions
from branchwise.io.tables.objects import labelled_table
from branchwise.labels.taxonomy import Node, Taxonomy

TEA, SAWS = ("Food", "Tea"), ("Tools", "Saws")
CODED = Taxonomy([Node(("Food",), "11"), Node(TEA, "111"), Node(("Tools",), "31-33"), Node(SAWS, "321")])


def dataset(labels, taxonomy=None, texts=None, **options):
    options = DataOptions(**options)
    table = labelled_table(["x"] * len(labels) if texts is None else texts, labels, None, options.text, "data")
    return build_dataset([table], None, options, taxonomy)


def examples(*arguments, **options):
    return dataset(*arguments, **options).train


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (["Food > Tea", "Tools>Saws"], {}),
        (["Food/Tea", "Tools / Saws/"], {"path_sep": "/"}),
        (["Food|Tea", "Tools|Saws"], {"path_sep": "|"}),
        ([TEA, (*SAWS, "")], {}),
        ([["Food", "Food > Tea"], [SAWS]], {}),
        (np.array([TEA, SAWS]), {}),
        (pd.DataFrame([(*TEA, None), (*SAWS, np.nan)]), {}),
        (pd.Series(["Food > Tea", "Tools > Saws"], index=[7, 3]), {}),
        ([111, 321.0], {"taxonomy": CODED}),
        ([("11", "111"), ("32", "321")], {"taxonomy": CODED}),
        (["food > TEA", "Saws"], {"taxonomy": CODED}),
        ([["Tea", "Food"], ["Saws"]], {"taxonomy": CODED}),
    ],
)
def test_every_way_of_writing_a_label(labels, options):
    assert examples(labels, **options).labels == [(TEA,), (SAWS,)]


@pytest.mark.parametrize(
    ("label", "options"),
    [
        ("Tools > Saws | Food > Tea | Food |", {}),
        ("Food > Tea; Tools > Saws", {"multi_sep": ";"}),
        ([SAWS, "Food > Tea"], {}),
        ("321|111", {"taxonomy": CODED}),
    ],
)
def test_several_paths(label, options):
    assert examples([label], **options).labels == [(TEA, SAWS)]


def test_a_bar_without_any_path_is_ambiguous():
    with pytest.raises(InputError, match=r'path_sep="\|".*multi_sep="\|"'):
        examples(["Food|Tea", "Tools"])
    assert examples(["Food|Tea"], multi_sep="|").labels == [(("Food",), ("Tea",))]


def test_a_code_falls_in_its_range():
    found = dataset(["31", "33", "31-33", "34"], CODED)
    assert (found.train.labels, found.reports[0].unknown) == ([(("Tools",),)] * 3, {("34",): [3]})


def test_unicode_forms_are_one_node():
    assert set(examples(["Caf\u00e9", "Caf\u00e9", "CAFE\u0301", "Ｃaf\u00e9\u00a0"]).labels) == {(("Café",),)}


@pytest.mark.parametrize(
    ("label", "message"), [(("Food", "", "Tea"), "position 0: level 2"), (">".join("a" * 33), "depth limit of 32")]
)
def test_a_label_that_is_no_path_is_refused(label, message):
    with pytest.raises(InputError, match=message):
        examples([label])


def test_too_many_nodes_are_refused():
    with pytest.raises(InputError, match="limit of 200,000 nodes"):
        Taxonomy(Node((str(number),)) for number in range(200_001))


@pytest.mark.parametrize(
    "texts",
    [
        [{"Title": "tea", "brand": "Leaf", "other": 1}, {"brand": None, "Title": "saw"}],
        pd.DataFrame({"brand": ["Leaf", None], "title": ["tea", "saw"]}),
        np.array([["tea", "Leaf"], ["saw", ""]]),
        np.rec.fromrecords([("Leaf", "tea"), ("", "saw")], names="brand,title"),
    ],
)
def test_text_columns_are_joined_in_the_order_asked_for(texts):
    assert examples(["a", "b"], texts=texts, text=("title", "brand")).texts == ["tea | Leaf", "saw"]
