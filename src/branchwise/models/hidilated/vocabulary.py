"""HiDilated's tokenizer and first embeddings. No digit, mark or script of the training texts is lost."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor

from branchwise.encoders.language import warn_of_foreign_language
from branchwise.encoders.pretrained import fetch_encoder
from branchwise.models.hidilated.vector_file import is_vector_file, read_vectors

_UNKNOWN = "[UNK]"
_COMMON_WORDS = 50_000  # kept from a file even when no training text has them
_NEW_WORDS = 100_000
_NEW_SCALE = 0.5  # of a new token's random vector, beside pretrained ones of scale 1


def tokenizer_and_table(source: str, texts: Sequence[str]) -> tuple[Tokenizer, Tensor, int | None]:
    """The tokenizer, its vectors (tokens, width) with mean 0 and variance 1, and the id of unknown tokens."""
    tokenizer, known, unknown = (
        _from_file(Path(source), texts) if is_vector_file(source) else _from_encoder(source, texts)
    )
    known = known - known.mean(dim=0)
    new = _NEW_SCALE * torch.randn(max(0, tokenizer.get_vocab_size() - len(known)), known.shape[1])
    return tokenizer, torch.cat([known / known.std(correction=0).clamp(min=1e-6), new]), unknown


def _from_file(path: Path, texts: Sequence[str]) -> tuple[Tokenizer, Tensor, int]:
    tokenizer = Tokenizer(models.WordLevel({_UNKNOWN: 0}, _UNKNOWN))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.BertNormalizer(strip_accents=False)])
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    words = _word_counts(tokenizer, texts)
    vectors = read_vectors(path, words, _COMMON_WORDS)
    new = [word for word, _ in words.most_common() if word not in vectors][:_NEW_WORDS]
    vocabulary = {word: number for number, word in enumerate([*vectors, _UNKNOWN, *new])}
    tokenizer.model = models.WordLevel(vocabulary, _UNKNOWN)
    return tokenizer, torch.stack([torch.from_numpy(vector) for vector in vectors.values()]), len(vectors)


def _from_encoder(name: str, texts: Sequence[str]) -> tuple[Tokenizer, Tensor, int | None]:
    encoder, wrapper = fetch_encoder(name, "embeddings")
    warn_of_foreign_language(wrapper, texts, "embeddings")
    tokenizer = wrapper.backend_tokenizer
    table = encoder.get_input_embeddings().weight.detach()[: tokenizer.get_vocab_size()]
    if isinstance(tokenizer.model, models.WordPiece):
        tokenizer = _widen_vocabulary(tokenizer, [text for text in texts if not text.isascii()])
    return tokenizer, table, wrapper.unk_token_id


def _widen_vocabulary(tokenizer: Tokenizer, texts: Sequence[str]) -> Tokenizer:
    """A WordPiece tokenizer with the characters, and the repeated words, of the scripts that it lacks."""
    if getattr(tokenizer.normalizer, "lowercase", False):
        # BERT's own normalizer strips every combining mark, which are the vowels of many scripts.
        latin_accents = normalizers.Replace(Regex(r"(?<=[a-z])\p{Mn}+"), "")
        steps = [normalizers.BertNormalizer(strip_accents=False), normalizers.NFKD(), latin_accents]
        tokenizer.normalizer = normalizers.Sequence(steps)
    words = _word_counts(tokenizer, texts)
    characters = sorted({character for word in words for character in word})
    repeated = [word for word, count in words.most_common() if count > 1 and not word.isascii()][:_NEW_WORDS]
    state, size = json.loads(tokenizer.to_str()), tokenizer.get_vocab_size()
    vocabulary, prefix = state["model"]["vocab"], state["model"]["continuing_subword_prefix"]
    tokens = dict.fromkeys([*characters, *(prefix + character for character in characters), *repeated])
    vocabulary |= {token: size + number for number, token in enumerate(t for t in tokens if t not in vocabulary)}
    return Tokenizer.from_str(json.dumps(state))


def _word_counts(tokenizer: Tokenizer, texts: Sequence[str]) -> Counter[str]:
    split, normalized = tokenizer.pre_tokenizer.pre_tokenize_str, tokenizer.normalizer.normalize_str
    return Counter(word for text in texts for word, _ in split(normalized(text)))
