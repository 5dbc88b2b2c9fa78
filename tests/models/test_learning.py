"""Each model must learn from data that is hard to learn from, and must learn nothing from shuffled labels.

Twelve classes, from common to rare, share their words with their siblings and with one class elsewhere. Most words
of a text are noise, and a tenth of the training labels are wrong. The baseline is a keyword rule: the class that the
text's most telling single word had most often in training. It cannot add up weak clues, which every model should.
"""

import string
from collections import Counter, defaultdict

import numpy as np
import pytest

import branchwise
from branchwise.models.registry import MODELS

CLASSES, WORDS_PER_CLASS = 12, 6
SHARES = 1 / np.arange(2, CLASSES + 2) ** 1.2
LETTERS = string.ascii_lowercase
VOCABULARY = [f"{LETTERS[number % 26]}{LETTERS[number * 7 % 23]}{LETTERS[number // 26]}o" for number in range(130)]


def generate(rows, seed, wrong_share=0.0):
    rng, texts = np.random.default_rng(seed), []
    classes = rng.choice(CLASSES, rows, p=SHARES / SHARES.sum())
    for number in classes:
        sibling, stranger = number // 3 * 3 + rng.integers(3, size=14), np.full(14, (number + 5) % CLASSES)
        sources = np.choose(rng.choice(3, 14, p=[0.55, 0.3, 0.15]), [np.full(14, number), sibling, stranger])
        telling = sources * WORDS_PER_CLASS + rng.integers(WORDS_PER_CLASS, size=14)
        words = np.where(rng.random(14) < 0.55, rng.integers(len(VOCABULARY), size=14), telling)
        texts.append(" ".join(VOCABULARY[word] for word in words))
    classes = np.where(rng.random(rows) < wrong_share, rng.integers(CLASSES, size=rows), classes)
    return texts, [f"{number // 3} > {number}" for number in classes]


TEXTS, LABELS = generate(2400, 0, wrong_share=0.1)
TEST = generate(1500, 1)


@pytest.fixture(scope="module")
def keyword_accuracy():
    seen = defaultdict(Counter)
    for text, label in zip(TEXTS, LABELS, strict=True):
        for word in text.split():
            seen[word][label] += 1
    rule = {
        word: max((rows / labels.total(), label) for label, rows in labels.items()) for word, labels in seen.items()
    }
    return np.mean([max(map(rule.get, text.split()))[1] == label for text, label in zip(*TEST, strict=True)])


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    """The encoder has random weights, and a token for each word."""
    import torch
    from transformers import BertTokenizer, DistilBertConfig, DistilBertModel

    folder, tokens = tmp_path_factory.mktemp("encoder"), ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *VOCABULARY]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = DistilBertConfig(vocab_size=len(tokens), dim=128, n_layers=1, n_heads=2, hidden_dim=32)
    DistilBertModel(config).save_pretrained(folder)
    encoder = {"encoder": str(folder), "pooling": "mean", "precision": "fp32"}
    settings = {
        "prototypes": encoder,
        "matcher": encoder,
        "bhcn": encoder | {"epochs": 2},
        "hidilated": {"embeddings": str(folder), "hidden_size": 32, "text_size": 32, "epochs": 3, "precision": "fp32"},
    }
    return lambda name, labels: branchwise.train(TEXTS, labels, model=name, settings=settings.get(name), device="cpu")


@pytest.mark.parametrize("name", MODELS)
def test_a_model_beats_the_keyword_rule(train, keyword_accuracy, name):
    assert 0.35 < keyword_accuracy + 0.05 < train(name, LABELS).evaluate(*TEST)["path_accuracy"] < 0.95


@pytest.mark.parametrize("name", MODELS)
def test_with_shuffled_labels_it_does_no_better_than_the_commonest_class(train, keyword_accuracy, name):
    shuffled, commonest = np.random.default_rng(0).permutation(LABELS).tolist(), SHARES[0] / SHARES.sum()
    assert train(name, shuffled).evaluate(*TEST)["path_accuracy"] < commonest + 0.04 < keyword_accuracy
