"""Folders that a release wrote must open, and answer the same, in every later one. Never write them again."""

import json

import numpy as np
import pytest
from samples import ROOT

import branchwise
from branchwise.bundle.manifest import FORMAT_VERSION

STORED = ROOT / "tests" / "stored"
FOLDERS = sorted(manifest.parent for manifest in STORED.glob("format-*/*/manifest.json"))


def shown(answers):
    return [[answer.status, *(" > ".join(found.path) for found in answer.predicted)] for answer in answers]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_a_stored_model_gives_the_answers_it_gave(folder):
    model, then = branchwise.load(folder), json.loads(folder.with_suffix(".json").read_text())
    tolerance = 0.01 if folder.name in {"onnx", "int8"} else 1e-3  # processors round 8-bit products differently
    np.testing.assert_allclose(model.predict_proba(then["texts"]), then["probabilities"], atol=tolerance)
    if "answers" in then:
        assert shown(model.predict(then["texts"], max_error=then["max_error"])) == then["answers"]
    if "full_answers" in then:
        assert shown(model.predict(then["texts"])) == then["full_answers"]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_a_stored_manifest_is_read_whole(folder):
    stored, manifest = json.loads((folder / "manifest.json").read_text()), branchwise.load(folder).manifest
    kept = stored.keys() - {"files", "format_version", "branchwise_version", "members"}
    assert {key: json.loads(json.dumps(manifest[key])) for key in kept} == {key: stored[key] for key in kept}


def test_every_format_version_has_stored_models():
    assert {folder.parent.name for folder in FOLDERS} == {f"format-{n}" for n in range(1, FORMAT_VERSION + 1)}
