import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from samples import MARKUP, noisy_shop

import branchwise


@pytest.fixture(scope="session")
def served_model(tmp_path_factory):
    texts, labels = noisy_shop(900)
    labels = [label.replace("Saws", MARKUP).replace(" > ", "::") for label in labels]
    rows, valid = (texts[:300], labels[:300]), (texts[300:], labels[300:])
    model = branchwise.train(*rows, valid=valid, model="linear", path_sep="::")
    model.save(folder := tmp_path_factory.mktemp("served"))
    return folder, model


@pytest.fixture(scope="session")
def serving(served_model):
    """Starts `branchwise serve` on a free port, and gives the process and its address."""

    @contextmanager
    def start(token=""):
        command = [sys.executable, "-m", "branchwise", "serve", served_model[0], "--port", "0"]
        environment = os.environ | {"BRANCHWISE_TOKEN": token}
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
            try:
                yield process, re.search(r"http://127.0.0.1:\d+", process.stderr.readline())[0]
            finally:
                process.kill()

    return start


@pytest.fixture(scope="session")
def address(serving):
    with serving() as (_, found):
        yield found
