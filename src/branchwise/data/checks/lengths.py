"""How many texts the networks would cut, estimated without downloading a tokenizer."""

import re
from collections.abc import Iterator, Mapping

from branchwise.data.checks.finding import Finding
from branchwise.data.corpus import Corpus
from branchwise.support.errors import format_count
from branchwise.support.option_names import spell, spell_pair

_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\d]{1,8}|\d{1,3}|\S")  # about what a WordPiece tokenizer makes one token of


def length_findings(corpus: Corpus, max_lens: Mapping[str, int]) -> Iterator[Finding]:
    """`max_lens` holds each network's default number of tokens."""
    shortest = min(max_lens.values())
    tokens = {row: len(_TOKEN.findall(text)) for row, text in enumerate(corpus.texts) if len(text) > shortest}
    for model, max_len in max_lens.items():
        if rows := [row for row, count in tokens.items() if count > max_len]:
            texts = f"{format_count(len(rows), 'text')} ({len(rows) / len(corpus):.0%})"
            message = f"{spell('model', model)} would cut about {texts} at {max_len} tokens."
            longer, linear = spell_pair("settings", "max_len", "N"), spell("model", "linear")
            remedy = f"Put what matters first, raise {longer}, or use {linear}, which reads it all."
            yield Finding("long_texts", False, message, remedy, corpus.places(rows))
