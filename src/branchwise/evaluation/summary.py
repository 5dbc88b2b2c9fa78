"""Figures as lines for people."""

from collections.abc import Mapping
from typing import Any


def figure_lines(figures: Mapping[str, Any]) -> list[str]:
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
    shown = [f"{name:<24}{rate:>9.1%}" for name, rate in rates.items() if rate is not None]
    return [f"{'rows':<24}{figures['rows']:>9,}", *shown]
