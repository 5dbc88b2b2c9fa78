import numpy as np
import pytest
from samples import shop

import branchwise
from branchwise.labels.taxonomy import Node, Taxonomy


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_scores_follow_the_documented_formula(tiny):
    from transformers import AutoModel, AutoTokenizer

    folder = tiny["prototypes"]["encoder"]
    encoder, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)

    def vectors(*texts):
        states = (encoder(tokenizer(text, return_tensors="pt")["input_ids"]).last_hidden_state for text in texts)
        return unit(np.array([one[0].mean(dim=0).tolist() for one in states]))

    texts = ["fine oolong", "our old latte", "the matcha", "red auger"]
    labels = ["bread > tea", "bread > coffee", "bread > tea", "drill"]
    model = branchwise.train(texts, labels, model="prototypes", settings=tiny["prototypes"] | {"name_weight": 2})
    names = [node.path[-1] for node in model.taxonomy]
    rows, named, [new] = vectors(*texts), vectors(*names), vectors("best sencha")
    below = np.array([[name in label for label in labels] for name in names])
    directions = unit(below @ (rows - rows.mean(axis=0)) + 2 * (named - named.mean(axis=0)))
    levels = np.array([2 if name == "drill" else 1 for name in names])
    expected = 10 * (directions @ unit(new - rows.mean(axis=0)) - 0.35) * levels
    np.testing.assert_allclose(model._bundle.members["prototypes"].scores(["best sencha"])[0], expected, atol=1e-3)


@pytest.mark.parametrize("saws", [Node(("Tools", "saw")), Node(("Tools", "4711"), description="hacksaw")])
def test_a_node_without_rows_is_found_by_a_word_that_means_its_name(tiny, saws):
    texts, labels = zip(*(row for row in zip(*shop(80), strict=True) if row[1] != "Tools > Saws"), strict=True)
    taxonomy = Taxonomy([*Taxonomy.from_paths(tuple(label.split(" > ")) for label in labels), saws])
    found = {}
    for node_names in (True, False):
        settings = tiny["prototypes"] | {"node_names": node_names}
        model = branchwise.train(texts, labels, model="prototypes", taxonomy=taxonomy, settings=settings)
        found[node_names] = model.predict_proba(["jigsaw"])[0, taxonomy.index[saws.path]]
    assert found[True] > 0.5 > found[False]


def test_without_time_it_reads_some_rows_and_says_so(tiny, caplog):
    model = branchwise.train(*shop(1500), model="prototypes", settings=tiny["prototypes"], time_limit=0.001)
    assert f"read only {512 / model.manifest['rows']['fit']:.0%} of the texts" in caplog.text
    assert model.evaluate(*shop(100, seed=1))["path_accuracy"] > 0.9
