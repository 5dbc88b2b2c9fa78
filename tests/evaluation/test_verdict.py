from pathlib import Path

import pytest
from samples import ROOT, noisy_shop, write_csv
from scipy import stats

import branchwise

MODEL, TEA = ROOT / "tests" / "stored" / "format-1" / "linear", "Food > Drinks > Tea"


def labelled(right, wrong, wrong_label="Gift cards"):
    rows = [("the best sencha", TEA)] * right + [("the best sencha", wrong_label)] * wrong
    return write_csv(Path("rows.csv"), [("text", "label"), *rows, *[("the old blue", TEA)] * (right + wrong)])


@pytest.mark.parametrize(("right", "wrong", "verdict"), [(198, 2, "kept"), (97, 3, "too few rows"), (88, 12, "broken")])
def test_the_verdict_follows_the_exact_interval(cli, right, wrong, verdict):
    command = "evaluate", MODEL, labelled(right, wrong), "--max-error", 0.05
    figures = cli(*command, "--json").json
    assert figures["complete_error_interval"] == pytest.approx(stats.binomtest(wrong, right + wrong).proportion_ci())
    assert figures["verdict"] == verdict and ("rows_needed" in figures) == (verdict == "too few rows")
    assert f"Verdict: {verdict}" in cli(*command, "--strict", status=0 if verdict == "kept" else 3).out


@pytest.mark.parametrize(("wrong", "verdict"), [(3, "kept"), (8, "broken")])
def test_as_many_rows_as_it_names_settle_it(cli, wrong, verdict):
    needed = cli("evaluate", MODEL, labelled(100 - wrong, wrong), "--max-error", 0.05, "--json").json["rows_needed"]
    times = -(-needed // 200)
    for copies, expected in ((times, verdict), (times // 2, "too few rows")):
        rows = labelled((100 - wrong) * copies, wrong * copies)
        assert cli("evaluate", MODEL, rows, "--max-error", 0.05, "--json").json["verdict"] == expected


def test_partial_labels_can_neither_keep_nor_break_the_promise(cli):
    command = "evaluate", MODEL, labelled(800, 200, "Food > Drinks"), "--max-error", 0.05, "--inner-labels", "partial"
    figures = cli(*command, "--json").json
    assert (figures["complete_error"], figures["verdict"]) == (0.2, "too few rows")
    assert "cannot confirm 200" in cli(*command).out


def test_with_several_paths_it_counts_those_that_are_listed():
    model = branchwise.load(MODEL.with_name("multi-path-blend"))
    figures = model.evaluate(
        ["hacksaw bagel"] * 2, ["Tools > Saws | Food > Bread", "Tools > Drills | Food > Bread"], max_error=0.05
    )
    assert (figures["complete_path_error"], figures["complete_node_error"]) == (1 / 4, 1 / 8)


def test_strict_needs_a_rate(cli):
    assert "--max-error" in cli("evaluate", MODEL, labelled(1, 0), "--strict", status=2).err


def test_a_verdict_on_the_training_rows_comes_with_a_warning(caplog):
    model = branchwise.load(MODEL.with_name("with-proof-rows"))
    for seed, warned in ((1, False), (0, True)):
        model.evaluate(*noisy_shop(2400, seed=seed), max_error=0.05)
        assert ("the verdict flatters it" in caplog.text) == warned
