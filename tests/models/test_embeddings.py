import gzip
import zipfile

import pytest

from branchwise import InputError
from branchwise.models.hidilated.vector_file import read_vectors
from branchwise.models.hidilated.vocabulary import tokenizer_and_table

GLOVE = b"the 0.5 -1\ntea 2 3\nsaw 4e-1 5\n"


@pytest.mark.parametrize("name", ["v.txt", "v.txt.gz", "v.zip"])
@pytest.mark.parametrize(
    "content", [GLOVE, b"3 2\n" + GLOVE, b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b" \r\n") + b"\r\n"]
)
def test_every_form_gives_the_same_vectors(tmp_path, name, content):
    path = tmp_path / name
    if name.endswith(".zip"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("v.txt", content)
    else:
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    vectors = read_vectors(path, {"saw"}, first=1)
    assert {word: vector.tolist() for word, vector in vectors.items()} == {
        "the": [0.5, -1],
        "saw": pytest.approx([0.4, 5]),
    }


@pytest.mark.parametrize("line", [b"odd 1", b"odd 1 2 3", b"odd 1 x", b"odd 1 nan"])
def test_a_ragged_line_is_named(tmp_path, line):
    (tmp_path / "v.txt").write_bytes(GLOVE + line)
    with pytest.raises(InputError, match="line 4"):
        read_vectors(tmp_path / "v.txt", set(), first=10)


@pytest.mark.parametrize("source", ["file", "encoder"])
def test_tokenizer_keeps_digits_and_every_script(tmp_path, tiny_encoder, source):
    (tmp_path / "v.txt").write_bytes(GLOVE)
    texts = ["500 mm", "501 mm", "茶", "锯", "кофе", "чай", "चाय", "चय", "قهوة", "ชา"]
    tokenizer, table, unknown = tokenizer_and_table(
        str(tmp_path / "v.txt") if source == "file" else tiny_encoder, texts
    )
    ids = [tuple(tokenizer.encode(text, add_special_tokens=False).ids) for text in texts]
    assert len(set(ids)) == len(texts)
    assert all(token != unknown and token < len(table) for row in ids for token in row)
