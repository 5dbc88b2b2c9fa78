import numpy as np
import pytest
import torch
from hypothesis import given
from samples import seeds, shop, trees
from torch.nn import functional as F

import branchwise
from branchwise.features.tfidf import Tfidf
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy
from branchwise.models.bag.descent import score_gradients


@pytest.mark.parametrize("multi_path", [False, True])
@given(paths=trees, seed=seeds)
def test_the_gradients_are_those_of_torchs_losses(multi_path, paths, seed):
    taxonomy, labels = Taxonomy.from_paths(paths), [(path,) for path in paths]
    space = LabelSpace(taxonomy, multi_path=True) if multi_path else LabelSpace.from_labels(taxonomy, labels)
    targets = space.targets(labels)
    scores = torch.randn(len(paths), len(space.tree), generator=torch.Generator().manual_seed(seed), requires_grad=True)
    if multi_path:
        truth = torch.tensor([[float(path[: len(node.path)] == node.path) for node in taxonomy] for path in paths])
        loss = F.binary_cross_entropy_with_logits(scores, truth, reduction="sum")
    else:
        truth = torch.tensor([[taxonomy[node].path for node in space.outcomes].index(path) for path in paths])
        summed = scores @ torch.tensor(space.outcome_paths.toarray(), dtype=torch.float32).T
        loss = F.cross_entropy(summed, truth, reduction="sum", label_smoothing=0.1)
    loss.backward()
    np.testing.assert_allclose(score_gradients(scores.detach().numpy(), targets, 0.1), scores.grad, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "one", "same", "other"),
    [
        ("ends", "acme red big green tea", "ACME red small green tea", "green tea big acme red"),
        ("shapes", "Green TEA, 250 g", "Black COFFEE, 1000 l", "green tea 250g"),
    ],
)
def test_what_the_form_of_a_text_tells_apart(kind, one, same, other):
    texts = [one, same, other]
    only = Tfidf({kind: Tfidf.fit(texts, characters=False, form=True).blocks[kind]}, ())
    together, alone = only.vectors(texts).toarray(), [only.vectors([text]).toarray()[0] for text in texts]
    np.testing.assert_array_equal(together, alone)
    assert together[0].any() and (together[0] == together[1]).all() and (together[0] != together[2]).any()


def test_it_learns_what_only_the_capitals_say():
    texts = list(dict.fromkeys(shop(400)[0]))
    shouted = [text.upper() if row % 2 else text for row, text in enumerate(texts)]
    model = branchwise.train(shouted, ["loud" if text.isupper() else "quiet" for text in shouted], model="bag")
    assert [one.path for one in model.predict(["OUR FINE TEA", "our fine tea"])] == [("loud",), ("quiet",)]


def test_rows_that_share_no_ngram_still_give_a_model(tmp_path):
    branchwise.train(["x", "y 1"], ["a", "b"], model="bag", settings={"form": False}).save(tmp_path / "model")
    assert branchwise.load(tmp_path / "model").predict_proba(["x"]).sum() == pytest.approx(1)
