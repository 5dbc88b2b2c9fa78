from math import exp, log
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from samples import FILLERS, ROOT, WORDS, seeds, shop, shop_file, trees
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

import branchwise
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy, deepest, with_ancestors
from branchwise.models.hidilated.gcn import HierarchyGCN, top_down_priors
from branchwise.models.hidilated.gru import BidirectionalGru
from branchwise.models.hidilated.label_branch import joint_loss, matching_loss, sample_pairs
from branchwise.models.hidilated.mgdc import MGDC
from branchwise.models.hidilated.node_head import NodeHead, refuse_large_head
from branchwise.models.hidilated.path_loss import PathLoss
from branchwise.models.hidilated.settings import Settings
from branchwise.models.neural.focal import focal_balanced_loss


def test_mgdc_reads_exactly_seven_tokens_without_gaps():
    torch.manual_seed(0)
    states = torch.randn(1, 21, 4, requires_grad=True)
    MGDC(4, 3)(states, torch.ones(1, 21, dtype=torch.bool))[0, 10].sum().backward()
    assert states.grad[0].any(dim=1).nonzero().flatten().tolist() == [7, 8, 9, 10, 11, 12, 13]


def test_mgdc_equals_gated_dilated_convolutions():
    torch.manual_seed(0)
    mgdc, states = MGDC(4, 3), torch.randn(2, 9, 4)

    def convolved(stack):
        signal = F.pad(states.mT, (3, 3))
        for layer, dilation in zip(stack.layers, (1, 2, 3), strict=True):
            signal = F.conv1d(signal, torch.stack(layer.weight.chunk(2, dim=1), dim=2), layer.bias, dilation=dilation)
        return signal.mT

    found = mgdc(states, torch.ones(2, 9, dtype=torch.bool))
    torch.testing.assert_close(found, convolved(mgdc.values) * convolved(mgdc.gates).sigmoid())


def test_gru_equals_torchs_bidirectional_one_on_packed_sequences():
    torch.manual_seed(0)
    ours, theirs = BidirectionalGru(4, 6), torch.nn.GRU(4, 3, batch_first=True, bidirectional=True)
    back = {f"{name}_reverse": value for name, value in ours.back.state_dict().items()}
    theirs.load_state_dict(ours.ahead.state_dict() | back)
    states, lengths = torch.randn(3, 7, 4, requires_grad=True), torch.tensor([7, 4, 1])
    mask = torch.arange(7) < lengths[:, None]
    expected = pad_packed_sequence(theirs(pack_padded_sequence(states, lengths, True))[0], True)[0][mask]
    found = ours(states, mask)[mask]
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        torch.autograd.grad(found.square().sum(), [states, *ours.parameters()]),
        torch.autograd.grad(expected.square().sum(), [states, *theirs.parameters()]),
    )


def test_priors_count_each_row_once_at_or_below_a_node():
    tree = Taxonomy.from_paths([("a", "x"), ("a", "y"), ("b", "z")])  # numbered a, b, x, y, z
    labels = [(("a", "x"),), (("a", "x"), ("a", "y")), (("a",),), (("a", "x"),)]
    counts = LabelSpace.from_labels(tree, labels).targets(labels).counts()
    assert top_down_priors(tree.parent, counts).tolist() == [0, 0, 3 / 4, 1 / 4, 0]


@given(trees, seeds)
def test_sparse_gcn_equals_the_dense_equation(paths, seed):
    torch.manual_seed(seed)
    tree = Taxonomy.from_paths(paths)
    is_child = torch.tensor([[float(one.path[:-1] == other.path) for other in tree] for one in tree])
    counts = np.random.default_rng(seed).integers(1, 9, len(tree))
    down = is_child * torch.tensor(counts[:, None] / counts[None, :]).float()
    gcn, vectors = HierarchyGCN(tree.parent, top_down_priors(tree.parent, counts), 3, 5), torch.randn(2, len(tree), 3)
    w1, w2, w3 = (layer.weight.T for layer in (gcn.top_down, gcn.bottom_up, gcn.self_loop))
    expected = torch.relu(down @ vectors @ w1 + is_child.T @ vectors @ w2 + vectors @ w3)
    torch.testing.assert_close(gcn(vectors.transpose(0, 1)).transpose(0, 1), expected)


def test_focal_loss_by_hand():
    logits, targets = torch.logit(torch.tensor([[0.9, 0.3], [0.2, 0.5]])), torch.tensor([[1, 0], [1, 0]])
    terms = [0.1**2 * log(0.9), 0.3**2 * log(0.7), 0.8**2 * log(0.2), 0.5**2 * log(0.5)]
    assert focal_balanced_loss(logits, targets).item() == pytest.approx(-sum(terms) / 4)
    unknown = torch.tensor([[False, False], [False, True]])
    assert focal_balanced_loss(logits, targets, unknown=unknown).item() == pytest.approx(-sum(terms[:3]) / 4)


def test_focal_loss_with_beta_zero_is_cross_entropy():
    torch.manual_seed(0)
    logits, targets = 20 * torch.randn(6, 9), torch.rand(6, 9).round()
    torch.testing.assert_close(
        focal_balanced_loss(logits, targets, 0), F.binary_cross_entropy_with_logits(logits, targets)
    )


@pytest.mark.parametrize("beta", [0, 0.5, 2])
def test_focal_loss_has_finite_gradients_at_any_logit(beta):
    logits = torch.tensor([[-500.0, 500.0, -500.0, 500.0]], requires_grad=True)
    focal_balanced_loss(logits, torch.tensor([[0, 0, 1, 1]]), beta).backward()
    assert logits.grad.isfinite().all()


def test_joint_and_matching_losses_by_hand():
    texts = torch.tensor([[1.0, 0.0], [0.0, 1.0]], requires_grad=True)
    labels = torch.tensor([[0.6, 0.8], [0.8, 0.6], [1.0, 0.0], [0.0, 1.0]], requires_grad=True)
    # Distances from text 0 are 0.4, 0.2, 0, 1 and from text 1 are 0.2, 0.4, 1, 0. Text 0 has two labels.
    pairs = torch.tensor([[0, 0, 1, 2, 3], [0, 1, -1, -1, 0], [1, 0, -1, 1, 3]])
    joint = joint_loss(texts, labels, pairs)
    assert joint.item() == pytest.approx(((0.4 + 0.2) / 2 + 0.2) / 2)
    expected = ((0.22 + 0.5 + 0 + 0) / 2 + (0 + 0.4)) / 2
    assert matching_loss(texts, labels, pairs).item() == pytest.approx(expected, abs=1e-6)
    joint.backward()
    assert texts.grad.any() and labels.grad is None


def test_path_loss_by_hand():
    space = LabelSpace(Taxonomy.from_paths([("a", "x"), ("a", "y"), ("b",)]))  # numbered a, b, x, y
    logits, total = torch.tensor([[1.0, 0.25, 2.0, -1.0]]), exp(3) + exp(0) + exp(0.5)
    loss = PathLoss(space, 0)
    assert loss(logits, torch.tensor([[1, 0, 1, 0]]).bool()).item() == pytest.approx(-log(exp(3) / total), abs=1e-6)
    assert loss(logits, torch.tensor([[1, 0, 1, 1]]).bool()).item() == pytest.approx(
        -log((exp(3) + 1) / total), abs=1e-6
    )


@given(trees, seeds)
def test_sampled_wrong_labels_are_never_the_rows_own(paths, seed):
    tree = Taxonomy.from_paths(paths)
    labels = [deepest(paths[start : start + 3]) for start in range(len(paths))]
    pairs = sample_pairs(LabelSpace(tree, multi_path=True).targets(labels), np.random.default_rng(seed).spawn(15))
    assert sorted((row, tree[label].path) for row, label in pairs[:, :2]) == [
        (row, path) for row, label in enumerate(labels) for path in label
    ]
    for row, label, *others in pairs:
        above, wrong = tree[label].path[:-1], set(tree.index) - with_ancestors(labels[row])
        siblings = {path for path in wrong if path[:-1] == above}
        for found, allowed in zip(others, ({above} - {()}, siblings, wrong - siblings), strict=True):
            assert tree[found].path in allowed if found >= 0 else not allowed


def test_held_out_texts_end_nearer_their_own_label(tiny):
    model = branchwise.train(*shop(600, multi_path=True), model="hidilated", settings=tiny["hidilated"])
    assert model.manifest["history"]["hidilated"]["diagnostics"]["nearer_own_label"] >= 0.9


@pytest.mark.parametrize("part", ["gru", "attention", "mgdc", "gcn", "label_branch", "direct_path", "token_scores"])
def test_each_part_can_be_switched_off(tiny, tmp_path, part):
    texts, labels = shop(40)
    whole, without = (
        branchwise.train(texts, labels, model="hidilated", settings=tiny["hidilated"] | {"epochs": 1, part: on})
        for on in (True, False)
    )
    without.save(tmp_path)
    assert branchwise.load(tmp_path).predict(texts) == without.predict(texts) != whole.predict(texts)


def test_size_is_linear_in_the_nodes():
    def weights(nodes):
        head = NodeHead(np.arange(nodes) // 10 - 1, np.ones(nodes, "f"), Settings())
        return sum(tensor.numel() for tensor in [*head.parameters(), *head.buffers()])

    assert weights(300) - weights(200) == weights(200) - weights(100)


def test_a_dense_readout_that_cannot_fit_is_refused():
    with pytest.raises(branchwise.InputError, match='"readout": "node"'):
        refuse_large_head(100_000, Settings(readout="dense"))


def test_the_papers_form_runs_from_its_file(cli):
    rng, words = np.random.default_rng(0), FILLERS + [word for words in WORDS.values() for word in words]
    Path("glove.txt").write_text("".join(f"{word} {' '.join(map(str, rng.normal(size=16)))}\n" for word in words))
    paper = ["--model", "hidilated", "--config", ROOT / "examples" / "hidilated-paper.toml"]
    paper += ["--set", "embeddings=glove.txt", "--set", "epochs=12"]
    cli("train", shop_file(Path("rows.csv"), 400, multi_path=True), "-o", "model", *paper)
    Path("glove.txt").unlink()
    assert branchwise.load("model").evaluate(*shop(100, multi_path=True, seed=1))["micro_f1"] > 0.9
