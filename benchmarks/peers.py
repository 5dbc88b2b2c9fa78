"""The usual tools, each with one fixed setting. Each takes training rows and texts, and gives a label for each text."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from measuring import MINILM, Labelled
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

Labels = list[list[str]]  # per row, paths written as "A > B"


def nodes_of(paths: list[str]) -> set[str]:
    return {path.rsplit(" > ", cut)[0] for path in paths for cut in range(path.count(" > ") + 1)}


def tfidf(train: Labelled, min_df: int = 2) -> Any:
    words = TfidfVectorizer(sublinear_tf=True, min_df=min_df, ngram_range=(1, 2))
    characters = TfidfVectorizer(sublinear_tf=True, min_df=min_df, ngram_range=(3, 5), analyzer="char_wb")
    return make_union(words, characters) if _short(train) else words


def svm(train: Labelled, texts: list[str]) -> Labels:
    features = tfidf(train)
    learner = LinearSVC(C=1 if train.multi_path else 0.5, random_state=0)
    return _flat(learner, train, features.fit_transform(train.texts), features.transform(texts))


def hiclass(train: Labelled, texts: list[str]) -> Labels | None:
    """An SVM per parent node, for single paths only."""
    from hiclass import LocalClassifierPerParentNode

    if train.multi_path:
        return None
    features, paths = tfidf(train), [label.split(" > ") for label in train.labels]
    depth = max(map(len, paths))
    model = LocalClassifierPerParentNode(local_classifier=LinearSVC(C=0.5, random_state=0))
    model.fit(features.fit_transform(train.texts), np.array([path + [""] * (depth - len(path)) for path in paths]))
    return [[" > ".join(filter(None, path))] for path in model.predict(features.transform(texts))]


def napkinxc(train: Labelled, texts: list[str]) -> Labels:
    from napkinxc.models import PLT

    features, (names, numbers) = tfidf(train), _numbered(train)
    with tempfile.TemporaryDirectory() as scratch:
        model = PLT(scratch, seed=0)
        model.fit(sparse.csr_matrix(features.fit_transform(train.texts)), numbers)
        cut = {"threshold": 0.5} if train.multi_path else {"top_k": 1}
        found = model.predict(sparse.csr_matrix(features.transform(texts)), **cut)
    return [[names[number] for number in row] for row in found]


def fasttext(train: Labelled, texts: list[str]) -> Labels:
    from fasttext import train_supervised

    def line(text: str) -> str:
        return " ".join("".join(mark if mark.isalnum() else f" {mark} " for mark in text.lower()).split())

    names, numbers = _numbered(train)
    options = {"epoch": 50, "dim": 100, "lr": 1.0, "wordNgrams": 2, "loss": "ova" if train.multi_path else "softmax"}
    with tempfile.TemporaryDirectory() as scratch:
        with Path(scratch, "rows").open("w", encoding="utf-8") as file:
            for row in np.random.default_rng(0).permutation(len(numbers)):
                print(*(f"__label__{number}" for number in numbers[row]), line(train.texts[row]), file=file)
        model = train_supervised(file.name, verbose=0, **options, **({"minn": 3, "maxn": 5} if _short(train) else {}))
    found = model.predict(list(map(line, texts)), **({"k": -1, "threshold": 0.5} if train.multi_path else {}))[0]
    return [[names[int(label.removeprefix("__label__"))] for label in row] for row in found]


def embeddings(train: Labelled, texts: list[str]) -> Labels:
    """A frozen sentence encoder, and logistic regression."""
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(MINILM)
    known, new = (encoder.encode(part, normalize_embeddings=True) for part in (train.texts, texts))
    return _flat(LogisticRegression(C=30, max_iter=1000), train, known, new)


PEERS: dict[str, Callable[[Labelled, list[str]], Labels | None]] = {
    peer.__name__: peer for peer in (svm, hiclass, napkinxc, fasttext, embeddings)
}


def _short(train: Labelled) -> bool:
    return sum(map(len, train.texts)) < 300 * len(train.texts)


def _classes(train: Labelled) -> Labels:
    """One class for a whole path or, on multi-path data, one for each node."""
    return [sorted(nodes_of(label.split(" | "))) if train.multi_path else [label] for label in train.labels]


def _numbered(train: Labelled) -> tuple[list[str], list[list[int]]]:
    numbers: dict[str, int] = {}
    rows = [[numbers.setdefault(name, len(numbers)) for name in row] for row in _classes(train)]
    return list(numbers), list(map(sorted, rows))  # napkinXC crashes on unsorted labels


def _flat(learner: Any, train: Labelled, known: Any, new: Any) -> Labels:
    if not train.multi_path:
        return [[label] for label in learner.fit(known, train.labels).predict(new).tolist()]
    marks = MultiLabelBinarizer()
    model = OneVsRestClassifier(learner).fit(known, marks.fit_transform(_classes(train)))
    return list(map(list, marks.inverse_transform(model.predict(new))))
