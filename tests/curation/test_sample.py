from collections import Counter
from pathlib import Path

import pytest
from samples import noisy_shop, read_csv, write_csv
from scipy import stats

import branchwise


def test_a_sample_has_the_inputs_columns_and_each_rows_line(cli):
    rows = [("sku", "text"), *((f"00{row}", f"tea {row}" * (row != 3)) for row in range(50))]
    cli("sample", write_csv(Path("new.csv"), rows), "-o", "sample.csv", "--rows", 20)
    drawn = read_csv(Path("sample.csv"))
    assert list(drawn[0]) == ["sku", "text", "source_line", "sampled_for"] and len({row["sku"] for row in drawn}) == 20
    assert all((row["sku"], row["text"]) == rows[int(row["source_line"]) - 1] for row in drawn)
    assert {row["sampled_for"] for row in drawn} == {"proof"}
    assert "only 49 rows with a text" in cli("sample", "new.csv", "-o", "all.csv").err


def test_every_row_is_as_likely_and_the_seed_decides():
    texts = [f"text {row}" for row in range(20)]
    draws = [[row["text"] for row in branchwise.sample(texts, rows=5, seed=seed)] for seed in (0, *range(400))]
    counts = Counter(text for draw in draws for text in draw)
    assert (
        draws[0] == draws[1] != draws[2] and len(counts) == 20 and stats.chisquare(list(counts.values())).pvalue > 0.01
    )


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
def test_a_sample_of_answers_is_blind(cli, linear, form):
    linear(write_csv(Path("rows.csv"), [("text", "label"), *zip(*noisy_shop(50), strict=True)]))
    cli(
        "predict",
        "model",
        write_csv(Path("new.csv"), [("text", "status"), ("tea", "open")]),
        "-o",
        f"a.{form}",
        "--top-k",
        2,
    )
    assert list(branchwise.sample(f"a.{form}", rows=1)[0])[:-2] == ["text", "status"]


def test_a_models_label_is_not_shown():
    records = [{"text": "tea", "label": "A", "decided_by": decider} for decider in ("model", "person")]
    assert {(row["label"], row["decided_by"]) for row in branchwise.sample(records)} == {(None, None), ("A", "person")}


def test_the_rows_that_it_asks_for_prove_the_rate_and_then_check_it():
    model, (texts, labels) = branchwise.train(*noisy_shop(500), model="linear"), noisy_shop(20_000, seed=1)

    def label(model, seed):
        drawn = branchwise.sample(texts, model=model, max_error=0.05, seed=seed)
        assert 300 < len(drawn) < 5000
        return [row | {"label": labels[row["source_position"]]} for row in drawn]

    proved = branchwise.calibrate(model, label(model, 0))
    figures = proved.evaluate(label(proved, 1), max_error=0.05)
    assert figures["complete_share"] > 0.5 and figures["verdict"] == "kept"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--max-error", 0.05], "--model and --max-error"),
        (["--purpose", "fun"], "Choose proof"),
        (["--seed", -1], "seed"),
    ],
)
def test_wrong_options_are_named(cli, options, message):
    rows = write_csv(Path("new.csv"), [("text",), ("tea",)])
    assert message in cli("sample", rows, "-o", "out.csv", *options, status=2).err
