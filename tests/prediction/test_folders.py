from pathlib import Path

import pandas as pd
import pytest
from samples import ROOT, shop, shop_file, write_csv

MODEL = ROOT / "tests" / "stored" / "format-1" / "onnx"


@pytest.fixture
def folder(cli):
    Path("in/2026").mkdir(parents=True)
    shop_file(Path("in/a.csv"), 300)
    write_csv(Path("in/b.csv"), [("id", "text"), ("007", "NA"), ("1.10", ""), ("3", "=two\nlines")], delimiter=";")
    pd.DataFrame({"text": shop(50, seed=1)[0], "number": range(50)}).to_parquet("in/2026/c.parquet")
    Path("in/_SUCCESS").touch()
    return Path("in")


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in Path(folder).rglob("*.*")}


def test_each_file_of_a_folder_gets_the_answers_that_it_would_alone(cli, folder):
    assert "Wrote 353 rows" in cli("predict", MODEL, folder, "-o", "out").err
    assert contents("out").keys() == {"a.csv", "b.csv", "2026/c.parquet"}
    assert contents("out")["b.csv"].decode() == cli("predict", MODEL, "in/b.csv").out
    assert "--overwrite" in cli("predict", MODEL, folder, "-o", "out", status=2).err


@pytest.mark.parametrize("options", [[], ["-o", "in/answers"], ["-o", "answers.csv"]])
def test_a_folder_needs_another_folder(cli, folder, options):
    assert "must name a folder" in cli("predict", MODEL, folder, *options, status=2).err


def test_ray_gives_the_local_engines_files_and_names_a_bad_one(cli, folder, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    cli("predict", MODEL, folder, "-o", "local", "--top-k", 2)
    write_csv(Path("in/bad.csv"), [("title",), ("tea",)])
    run = cli("predict", MODEL, folder, "-o", "ray-out", "--top-k", 2, "--engine", "ray", status=2)
    assert "1 of 4 files" in run.err and 'bad.csv has no column "text"' in run.err and "apostrophe" in run.err
    assert contents("ray-out") == contents("local")


def test_a_worker_loads_the_model_once(cli, folder, monkeypatch):
    from branchwise.prediction import file_tasks, ray_engine

    loads, load = [], file_tasks.load_model
    monkeypatch.setattr(file_tasks, "load_model", lambda *arguments: loads.append(1) or load(*arguments))
    monkeypatch.setattr(ray_engine.log, "handlers", [])
    tasks = file_tasks.plan_tasks(folder, Path("out"), None, False)
    worker = ray_engine._Worker(MODEL, file_tasks.FileOptions(), tasks)
    assert [worker({"id": number})["rows"] for number in range(3)] == [50, 300, 3] and len(loads) == 1
