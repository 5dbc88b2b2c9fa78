"""DB-BHCN's head and losses on top of an encoder of your own: here, a bag of characters."""

import torch

from branchwise.nn import BranchingHead, PerLevelHierarchy, hierarchical_loss, local_loss

rows = {"green tea": ("Food", "Tea"), "mocha": ("Food", "Coffee"), "jigsaw": ("Tools", "Saws"), "voucher": ("Gifts",)}
hierarchy = PerLevelHierarchy.from_paths(rows.values())
classes = hierarchy.encode(rows.values())  # (rows, levels); "Gifts" continues through a padding class
characters = torch.tensor([list(text.encode().ljust(16, b"\0")) for text in rows])

torch.manual_seed(0)
network = torch.nn.Sequential(torch.nn.EmbeddingBag(256, 32, padding_idx=0), BranchingHead(32, hierarchy.level_sizes))
optimizer = torch.optim.Adam(network.parameters(), lr=0.02)
for _ in range(60):
    levels = [logits.log_softmax(dim=1) for logits in network(characters)]
    loss = local_loss(levels, classes, gamma=-0.1) + 0.7 * hierarchical_loss(levels, classes, hierarchy.parent_of)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

for text, last in zip(rows, network.eval()(characters)[-1].argmax(dim=1), strict=True):
    print(text, "is", " > ".join(filter(None, hierarchy.paths[-1][last])))
