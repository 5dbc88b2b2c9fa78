"""Figures as lines for people."""

from collections.abc import Mapping, Sequence
from typing import Any

from branchwise.support.progress import format_duration

_TITLES = {"path_accuracy": "path accuracy", "micro_f1": "micro-F1"}
_VERDICTS = {"worse": "significantly worse", "better": "significantly better", "unclear": "not significantly different"}


def format_figures(figures: Mapping[str, Any]) -> list[str]:
    rates = {
        "path accuracy": figures["path_accuracy"],
        **{f"  level {depth}": rate for depth, rate in enumerate(figures["level_accuracy"], 1)},
        **{f"top-{k} accuracy": rate for k, rate in figures.get("top_k_accuracy", {}).items() if k != "1"},
        "micro-F1": figures["micro_f1"],
        "macro-F1": figures["macro_f1"],
        "macro-F1 over all nodes": figures["macro_f1_all_nodes"],
        "hierarchical precision": figures["hierarchical_precision"],
        "hierarchical recall": figures["hierarchical_recall"],
        "calibration error": figures.get("calibration_error"),
    }
    by_nodes = figures.get("promise_counts") == "nodes"
    for status in ("complete", "partial", "unsure"):
        rates[status] = figures.get(f"{status}_share")
        counted = f"{status}_node_error" if by_nodes else f"{status}_path_error"
        rates[f"  {status} error"] = figures.get(counted, figures.get(f"{status}_error"))
    if index := figures.get("index"):
        rates |= {"answered by the index": index["share"], "  the index's error": index["error"]}
    intervals = {"path accuracy": "path_accuracy", "micro-F1": "micro_f1", "  complete error": "complete_error"}
    lines = [f"{'rows':<24}{figures['rows']:>9,}"]
    for name, rate in rates.items():
        if rate is not None:
            interval = figures.get(f"{intervals.get(name)}_interval")
            lines.append(
                f"{name:<24}{rate:>9.1%}" + ("  (95% interval: {:.1%} to {:.1%})".format(*interval) if interval else "")
            )
    lines += ["", format_verdict(figures)] if "verdict" in figures else []
    return lines + (format_comparison(figures["baseline"]) if "baseline" in figures else [])


def format_verdict(figures: Mapping[str, Any]) -> str:
    rate, verdict = f"{100 * figures['max_error']:g}%", figures["verdict"]
    if verdict == "kept":
        return f"Verdict: kept. At most {rate} of the model's complete answers are wrong."
    if verdict == "broken":
        return f"Verdict: broken. More than {rate} of the model's complete answers are wrong. Calibrate it on new rows."
    if figures["rows_needed"]:
        remedy = f"About {figures['rows_needed']:,} rows in all would settle it."
    else:
        remedy = (
            "The error is too near the rate to tell."
            if "complete_error" in figures
            else "No answer of the model is complete."
        )
    if figures["unconfirmed_paths"]:
        remedy += (
            f" Partial labels cannot confirm {figures['unconfirmed_paths']:,} of the answers: finish those labels."
        )
    return f"Verdict: too few rows to say whether {rate} is kept. {remedy}"


def format_automation(automation: Sequence[Mapping[str, float]]) -> list[str]:
    """A table of the share of rows that would be complete at each error rate."""
    rates = "".join(f"{100 * step['max_error']:>6g}%" for step in automation)
    shares = "".join(f"{step['complete_share']:>7.0%}" for step in automation)
    return ["", f"{'at an error rate of':<26}{rates}", f"{'rows that are complete':<26}{shares}"] if automation else []


def format_members(tried: Sequence[Mapping[str, Any]], multi_path: bool) -> list[str]:
    """A table of how each model did alone."""
    title = _TITLES[key := "micro_f1" if multi_path else "path_accuracy"]
    lines = [f"{'model':<10}{title:>14}{'training':>10}{'rows/s':>9}"]
    for member in tried:
        score, speed = ("", "") if member[key] is None else (f"{member[key]:.1%}", f"{member['rows_per_second']:,}")
        seconds, fate = (
            format_duration(member["training_seconds"]),
            "kept" if member["kept"] else "dropped: it adds nothing",
        )
        lines.append(f"{member['model']:<10}{score:>14}{seconds:>10}{speed:>9}  {fate}")
    return lines


def format_comparison(comparison: Mapping[str, Any]) -> list[str]:
    from branchwise.labels.taxonomy import format_path  # imports NumPy, which --help does without

    lines = ["", f"{'':<14}{'baseline':>9}{'new':>8}{'points':>8}  95% interval"]
    for name, title in _TITLES.items():
        figure, (low, high) = comparison[name], comparison[name]["interval"]
        change = f"{100 * figure['difference']:>+8.1f}  {100 * low:+.1f} to {100 * high:+.1f}"
        lines.append(f"{title:<14}{figure['baseline']:>9.1%}{figure['new']:>8.1%}{change}")
    if comparison["worse_nodes"]:
        lines += ["", f"{'errors':>6}{'F1 before':>11}{'now':>6}  nodes that got worse"]
    for node in comparison["worse_nodes"][:10]:
        lines.append(
            f"{node['added_errors']:>+6}{node['baseline_f1']:>11.0%}{node['f1']:>6.0%}  {format_path(node['path'])}"
        )
    return [*lines, "", f"By {_TITLES[comparison['judged_by']]}, the new model is {_VERDICTS[comparison['verdict']]}."]
