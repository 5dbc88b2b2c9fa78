import json
import os
import shutil
import signal
import string
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings
from samples import FILLERS, WORDS

from branchwise.cli.app import main

os.environ["HF_HUB_OFFLINE"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    on_termination = signal.getsignal(signal.SIGTERM)

    def run(*arguments, status=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["branchwise", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        done = Run(stopped.value.code or 0, *capsys.readouterr())
        assert done.status == status, done.err
        return done

    yield run
    signal.signal(signal.SIGTERM, on_termination)


@pytest.fixture
def linear(cli):
    """Trains the linear model into the folder `model`."""
    return lambda data, *options, **expected: cli(
        "train", data, "-o", "model", "--model", "linear", *options, **expected
    )


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a two-layer DistilBERT with random weights."""
    import torch
    from transformers import BertTokenizer, DistilBertConfig, DistilBertModel

    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    tokens += [*string.punctuation, *FILLERS, *(word for words in WORDS.values() for word in words)]
    folder = tmp_path_factory.mktemp("encoder")
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = DistilBertConfig(
        vocab_size=len(tokens), dim=32, n_layers=2, n_heads=2, hidden_dim=64, max_position_embeddings=64
    )
    DistilBertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def knowing_encoder(tiny_encoder, tmp_path_factory):
    """For models that do not train it: the words of one `shop` label have one vector, and the fillers none."""
    from transformers import AutoModel, AutoTokenizer

    encoder, tokenizer = AutoModel.from_pretrained(tiny_encoder), AutoTokenizer.from_pretrained(tiny_encoder)
    table = encoder.embeddings.word_embeddings.weight.data
    for words in WORDS.values():
        table[tokenizer.convert_tokens_to_ids(words)] = table[tokenizer.vocab[words[0]]].clone()
    table[tokenizer.convert_tokens_to_ids([*FILLERS, "[CLS]", "[SEP]"])] = 0
    encoder.embeddings.position_embeddings.weight.data.zero_()
    folder = tmp_path_factory.mktemp("knowing")
    encoder.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny(tiny_encoder, knowing_encoder):
    """Each model's settings for learning the `shop` rows in a second or two."""
    network = {"precision": "fp32", "token_dropout": 0, "epochs": 20}
    return {
        "linear": {},
        "bag": {"width": 16},
        "prototypes": {"encoder": knowing_encoder, "pooling": "mean", "precision": "fp32"},
        "matcher": {"encoder": knowing_encoder, "pooling": "mean", "precision": "fp32"},
        "bhcn": network | {"encoder": tiny_encoder, "pooling": "mean", "encoder_lr": 5e-3, "classifier_lr": 1e-2},
        "hidilated": network | {"embeddings": tiny_encoder, "hidden_size": 32, "text_size": 32, "bottleneck": 16},
    }


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()
