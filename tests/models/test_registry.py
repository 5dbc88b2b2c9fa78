"""A new model is one class and one entry. docs/architecture.md gives this one as its recipe."""

import json
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from samples import shop

import branchwise
from branchwise.decisions.scores import Shortlist
from branchwise.models.registry import MODELS, ModelEntry
from branchwise.models.scorer import Scorer


@dataclass
class LengthScorer(Scorer):
    """Votes for the node that most training texts of the same length have."""

    settings: object
    width: int
    node_by_length: dict

    @classmethod
    def create(cls, settings, context):
        rows = context.training
        votes = Counter(zip(map(len, rows.texts), rows.targets.end.tolist(), strict=True))
        return cls(settings, len(rows.space.tree), {str(size): node for (size, node), _ in votes.most_common()[::-1]})

    @classmethod
    def load(cls, folder, settings, space, device):
        return cls(settings, len(space.tree), json.loads((folder / "nodes.json").read_text()))

    def save(self, folder):
        (folder / "nodes.json").write_text(json.dumps(self.node_by_length))

    def scores(self, texts):
        nodes = np.array([self.node_by_length.get(str(len(text)), 0) for text in texts], dtype=int)[:, None]
        return Shortlist(nodes, np.ones(nodes.shape, dtype=np.float32), self.width, floor=0)


def rows(count, seed):
    """The words give the category away, but only the length, which spaces make up, tells its two halves apart."""
    texts, labels = shop(count, seed=seed)
    halves = np.random.default_rng(seed).integers(2, size=count)
    texts = [text.ljust(60 + 2 * len(label) + half) for text, label, half in zip(texts, labels, halves, strict=True)]
    return texts, [f"{label} > half {half}" for label, half in zip(labels, halves, strict=True)]


def test_a_model_in_the_registry_is_trained_blended_saved_loaded_and_exported(monkeypatch, tmp_path):
    monkeypatch.setitem(MODELS, "length", ModelEntry("the length of a text", LengthScorer))
    model, test = branchwise.train(*rows(1500, 0), time_limit="19s"), rows(300, 1)
    assert [member["model"] for member in model.manifest["members"]] == ["length", "linear"]
    alone = {member["model"]: member["path_accuracy"] for member in model.manifest["tried"]}
    assert model.evaluate(*test)["path_accuracy"] > 0.85 > max(alone.values())
    model.save(tmp_path / "model")
    assert "the length of a text" in (tmp_path / "model" / "README.md").read_text()
    branchwise.export(tmp_path / "model", tmp_path / "exported")
    for folder in ("model", "exported"):
        assert branchwise.load(tmp_path / folder).predict(test[0]) == model.predict(test[0])


def test_an_unknown_model_is_refused_with_the_known_ones():
    with pytest.raises(branchwise.InputError, match="auto, linear, bag"):
        branchwise.train(*shop(20), model="forest")
