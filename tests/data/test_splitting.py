import numpy as np
from hypothesis import given, settings
from samples import seeds

from branchwise.data.corpus import Corpus
from branchwise.data.seen_rows import SeenRows
from branchwise.data.splitting import split_rows
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy


def sides(texts, names=None, groups=None, seed=0, valid_rows=0):
    """Each row's part: f, c, p, or - for none."""
    labels = [((name,),) for name in names or "a" * len(texts)]
    space = LabelSpace.from_labels(Taxonomy.from_paths(path for (path,) in labels), labels)
    split, found = (
        split_rows(Corpus(texts, labels, space, groups or []), SeenRows(seed), valid_rows),
        np.full(len(texts), "-"),
    )
    for side, rows in zip("fcp", (split.training, split.validation, split.proof), strict=True):
        assert (found[rows] == "-").all()
        found[rows] = side
    return found.tolist()


def numbered(rows):
    return [f"text {number}" for number in range(rows)]


@settings(max_examples=10)
@given(seeds)
def test_equal_texts_and_groups_stay_on_one_side(seed):
    rng = np.random.default_rng(seed)
    keys, groups = rng.integers(9000, size=2500), [f"g{number}" for number in rng.integers(3000, size=2500)]
    found = sides([rng.choice(["text {}", " TEXT  {}"]).format(key) for key in keys], groups=groups, seed=seed)
    assert set(found) >= set("fcp")
    for together in (keys, groups):
        assert len(set(zip(together, found, strict=True))) == len(set(together))


def test_the_order_of_the_rows_does_not_matter_and_the_seed_does():
    texts = numbered(3000)
    assert sides(texts) == sides(texts[::-1])[::-1] != sides(texts, seed=1)


def test_validation_rows_never_take_a_classes_last_row_and_proof_rows_are_blind_to_class():
    texts = numbered(3000)
    alone, together = sides(texts, names=texts), sides(texts)
    assert "c" in together and "c" not in alone
    assert [side == "p" for side in alone] == [side == "p" for side in together]


def test_more_data_never_holds_out_a_row_that_was_trained_on():
    before, after = sides(numbered(2500)), sides(numbered(20_000))
    assert {later for earlier, later in zip(before, after, strict=False) if earlier == "f"} == {"f"}


def test_valid_rows_supply_both_held_out_parts_unless_they_repeat_a_training_text():
    found = sides([*numbered(1000), "text 0"], valid_rows=501)
    assert (set(found[:500]), set(found[500:-1]), found[-1]) == ({"f"}, {"c", "p"}, "-")
