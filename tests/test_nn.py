import runpy

import torch
from hypothesis import given
from samples import ROOT, trees

from branchwise.nn import HierarchyGCN, PerLevelHierarchy


def test_the_documented_example_learns(capsys):
    runpy.run_path(str(ROOT / "examples" / "own_network.py"))
    lines = capsys.readouterr().out.splitlines()
    assert lines == ["green tea is Food > Tea", "mocha is Food > Coffee", "jigsaw is Tools > Saws", "voucher is Gifts"]


@given(trees)
def test_every_path_is_one_last_class_and_the_matrices_follow_the_paths(paths):
    hierarchy = PerLevelHierarchy.from_dict(PerLevelHierarchy.from_paths(paths).to_dict())
    stored, depth = hierarchy.to_dict(), max(map(len, paths))
    classes = hierarchy.encode(paths) + torch.tensor(stored["level_offsets"][:-1])
    ancestry = torch.zeros_like(stored["M"])
    assert stored["level_sizes"][-1] == len(paths)
    for path, row in zip(paths, classes.tolist(), strict=True):
        assert [stored["classes"][number] for number in row] == [*path, *[""] * (depth - len(path))]
        assert stored["R"][row[-1] - stored["level_offsets"][-2]].nonzero().flatten().tolist() == row
        for level, number in enumerate(row):
            ancestry[number, row[level:]] = True
    assert torch.equal(stored["M"], ancestry)


def test_the_gcn_takes_nodes_in_any_order():
    torch.manual_seed(0)
    first, second = HierarchyGCN([-1, 0, 0], [1, 0.2, 0.8], 4, 5), HierarchyGCN([2, 2, -1], [0.8, 0.2, 0], 4, 5)
    second.load_state_dict(first.state_dict() | {"priors": second.priors})
    vectors = torch.randn(3, 2, 4)
    torch.testing.assert_close(second(vectors.flip(0)).flip(0), first(vectors))
