"""How many texts the networks would cut, estimated without downloading a tokenizer."""

import re
from collections.abc import Iterator, Mapping

from branchwise.data.checks.finding import Finding
from branchwise.data.dataset import Examples
from branchwise.support.errors import format_count

_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\d]{1,8}|\d{1,3}|\S")  # about what a WordPiece tokenizer makes one token of


def length_findings(file: Examples, max_lens: Mapping[str, int]) -> Iterator[Finding]:
    """`max_lens` holds each network's default number of tokens."""
    shortest = min(max_lens.values())
    texts = zip(file.entries, file.texts, strict=True)
    tokens = {entry.line: len(_TOKEN.findall(text)) for entry, text in texts if len(text) > shortest}
    for model, max_len in max_lens.items():
        if lines := [line for line, count in tokens.items() if count > max_len]:
            share = len(lines) / len(file.texts)
            message = (
                f"--model {model} would cut about {format_count(len(lines), 'text')} ({share:.0%}) at {max_len} tokens."
            )
            remedy = "Put what matters first, raise --set max_len=N, or use --model linear, which reads it all."
            yield Finding("long_texts", False, message, remedy, file.origin, lines)
