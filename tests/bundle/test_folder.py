import errno
import json
from pathlib import Path

import pytest
from samples import shop

import branchwise
from branchwise import InputError


@pytest.fixture(scope="module")
def model():
    return branchwise.train(*shop(200), model="linear")


@pytest.fixture
def folder(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_overwrite_replaces_only_a_model_and_only_when_asked(model, folder):
    with pytest.raises(InputError, match="overwrite"):
        model.save(folder)
    branchwise.train(["tea", "saw"], ["a", "b"], model="linear").save(folder, overwrite=True)
    assert len(branchwise.load(folder).taxonomy) == 2
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        model.save(folder, overwrite=True)
    with pytest.raises(InputError, match="not a model"):
        model.save(folder.parent, overwrite=True)


@pytest.mark.parametrize("step", ["write_text", "replace"])
@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_save_leaves_the_old_model_whole(model, folder, monkeypatch, step, fault, raised):
    def fail(*_, **__):
        raise fault

    before = contents(folder.parent)
    monkeypatch.setattr(Path, step, fail)
    with pytest.raises(raised):
        model.save(folder, overwrite=True)
    assert contents(folder.parent) == before


@pytest.mark.parametrize(
    "name", ["manifest.json", "taxonomy.json", "calibration.safetensors", "linear/weights.safetensors"]
)
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_a_damaged_file_is_named(folder, name, damage):
    damage(folder / name)
    with pytest.raises(InputError, match=name):
        branchwise.load(folder)


def test_a_newer_format_names_the_version_that_reads_it(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99, "branchwise_version": "9.1"}))
    with pytest.raises(InputError, match=r"Branchwise 9\.1"):
        branchwise.load(folder)


def test_the_record_of_training_survives(model, folder):
    assert branchwise.load(folder).manifest == model.manifest
    assert "path accuracy" in (folder / "README.md").read_text()
