"""Everything that a program may rely on, as lines of text. `python tests/public_surface.py` prints today's."""

import csv
import inspect
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import typer
from samples import ROOT, noisy_shop, write_csv

import branchwise
import branchwise.nn
import branchwise.sklearn
from branchwise.cli.app import app
from branchwise.models.registry import MODELS, model_entry

STORED = ROOT / "tests" / "stored" / "format-1"


def arguments(name, function):
    """A positional argument is listed with its position too, and an optional one with its default."""
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is not parameter.VAR_KEYWORD and parameter.name not in {"parts", "saves", "bundle"}:
            yield f"{name}({parameter.name})"
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                yield f"{name}({parameter.name} at {position})"
            if parameter.default is not parameter.empty:
                yield f"{name}({parameter.name}={parameter.default!r})"


def python_names():
    for module in (branchwise, branchwise.nn, branchwise.sklearn):
        for name in module.__all__:
            yield (full_name := f"{module.__name__}.{name}")
            value = getattr(module, name)
            if inspect.isfunction(value):
                yield from arguments(full_name, value)
                continue
            for member_name, member in vars(value).items():
                if member_name == "__init__" or not member_name.startswith(("_", "set_")):
                    yield f"{full_name}.{member_name}"
                    if inspect.isroutine(member) and callable(method := getattr(value, member_name)):
                        yield from arguments(f"{full_name}.{member_name}", method)
    taxonomy = branchwise.load(STORED / "linear").taxonomy
    for kind, value in (("taxonomy", taxonomy), ("node", taxonomy[0])):
        yield from (f"model.{kind}.{name}" for name in dir(value) if not name.startswith("_"))


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        positional = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
        yield from (f"branchwise {name} argument {position}" for position in range(len(positional)))
        for parameter in command.params:
            yield from (f"branchwise {name} {flag}" for flag in parameter.opts if flag.startswith("-"))


def settings():
    return (f"setting {model}.{key}" for model in MODELS for key in model_entry(model).settings_class().model_fields)


def keys(name, value):
    if isinstance(value, list):
        for item in value:
            yield from keys(name, item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{name}.{key}"
            if key not in {"unknown_labels", "skipped"}:  # their keys are data
                yield from keys(f"{name}.{key}", item)


def routes():
    command = [sys.executable, "-m", "branchwise", "serve", STORED / "blend", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            with httpx.Client(base_url=server.stderr.readline().split()[-1], trust_env=False) as client:
                for route in ("/", "/healthz", "/metrics", "/openapi.json", "/v1/model", "/v1/taxonomy"):
                    yield f"GET {route} {client.get(route).status_code}"
                for route in ("/healthz", "/v1/model", "/v1/taxonomy"):
                    yield from keys(f"GET {route}", client.get(route).json())
                request = {"texts": ["tea", {"text": "saw"}], "top_k": 2, "max_error": 0.1}
                yield from keys("POST /v1/predict", client.post("/v1/predict", json=request).json())
                metrics = client.get("/metrics").text.splitlines()
                yield from (f"metric {line.split()[2]}" for line in metrics if line.startswith("# TYPE branchwise"))
        finally:
            server.kill()


def outputs(run):
    """`run` runs a command in an empty working folder, and gives what it printed."""
    rows = write_csv(Path("rows.csv"), [("text", "label"), *zip(*noisy_shop(300, seed=7), strict=True)])
    several = write_csv(Path("several.csv"), [("text", "label"), *zip(*noisy_shop(300, multi_path=True), strict=True)])
    coded = write_csv(Path("coded.csv"), [("text", "label"), *((f"tea {row}", 1 + row % 2) for row in range(20))])
    tree = write_csv(Path("tree.csv"), [("id", "parent", "name"), (1, "", "Tea"), (2, "", "Saws")])
    mapping = write_csv(Path("mapping.csv"), [("old", "new"), (1, 2)])
    printing = {
        "train": ["train", rows, "-o", "model", "--time-limit", "9s"],
        "train with ids": ["train", coded, "-o", "coded", "--model", "linear", "--taxonomy", tree],
        "tune": ["tune", rows, "-o", "tuned", "--model", "linear", "--trials", 1],
        "check": ["check", rows],
        "taxonomy": ["taxonomy", tree],
        "evaluate": ["evaluate", STORED / "linear", rows, "--baseline", STORED / "with-proof-rows"],
        "evaluate --max-error": ["evaluate", STORED / "linear", rows, "--max-error", 0.05],
        "evaluate several paths": ["evaluate", STORED / "multi-path-blend", several, "--max-error", 0.05],
        "export": ["export", STORED / "linear", "-o", "exported", "--check", rows],
    }
    for name, command in printing.items():
        found = json.loads(run(*command, "--json"))
        yield from (key for key in keys(name, found) if ".worse_nodes." not in key and "ids.held_out" not in key)
    yield from keys(
        "predict", json.loads(run("predict", "coded", coded, "--top-k", 2, "--format=jsonl").split("\n")[0])
    )
    writing = {
        "predict": ["predict", "coded", coded, "--top-k", 2],
        "audit": ["audit", coded, "--taxonomy", tree],
        "migrate": ["migrate", coded, "--taxonomy", tree, "--mapping", mapping],
    }
    for name, command in writing.items():
        run(*command, "-o", f"{name}.csv")
        yield from (
            f"{name} column {column}" for column in next(csv.reader(Path(f"{name}.csv").read_text().split("\n")))
        )


def public_surface(run):
    return sorted({*python_names(), *flags(), *settings(), *routes(), *outputs(run)})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        program = [sys.executable, "-m", "branchwise"]
        print(
            *public_surface(lambda *given: subprocess.check_output([*program, *map(str, given)], text=True)), sep="\n"
        )
