"""Findings about how the rows were read: what was left out, merged or taken in one of two ways."""

from collections.abc import Iterator

from branchwise.data.checks.finding import Finding
from branchwise.data.dataset import Dataset, ReadingReport
from branchwise.labels.node_finder import NodeFinder
from branchwise.labels.taxonomy import format_path
from branchwise.support.errors import format_count, format_list, quote
from branchwise.support.option_names import spell

_SHOWN = 5


def reading_findings(dataset: Dataset, skip_unknown: bool) -> Iterator[Finding]:
    for report in dataset.reports:
        if report.unknown:
            yield _unknown_labels(dataset, report, skip_unknown)
        for kind, lines, lacking in (("no_label", report.unlabelled, "label"), ("no_text", report.textless, "text")):
            if lines:
                message = f"Left out {format_count(len(lines), 'row')} without a {lacking}."
                yield Finding(
                    kind, True, message, f"Fill in the {lacking} to train on such a row.", {report.origin: lines}
                )
        if report.respelled:
            merges = [
                f"{quote(format_path(written))} as {quote(format_path(kept))}" for written, kept in report.respelled
            ]
            message = (
                f"Merged labels that differ only in case, spacing or Unicode form: read {format_list(merges, _SHOWN)}."
            )
            remedy = f"If they are different categories, rename one or list both in {spell('taxonomy')}."
            lines = sorted({line for lines in report.respelled.values() for line in lines})
            yield Finding("merged_spellings", True, message, remedy, {report.origin: lines})
    taxonomy, corpus = dataset.taxonomy, dataset.train
    inner = {node.path for node, is_leaf in zip(taxonomy, taxonomy.is_leaf, strict=True) if not is_leaf}
    rows = [row for row, label in enumerate(corpus.labels) if not inner.isdisjoint(label)]
    if rows and not dataset.options.partial:
        message = f"Labels that end at an inner node are taken as the whole answer: {format_count(len(rows), 'row')}."
        remedy = f'If they mean "somewhere below here", give {spell("inner_labels", "partial")}.'
        yield Finding("inner_labels", True, message, remedy, corpus.places(rows))


def _unknown_labels(dataset: Dataset, report: ReadingReport, skip_unknown: bool) -> Finding:
    finder, lines, shown = NodeFinder(dataset.taxonomy), report.unknown_lines, []
    for path, path_lines in sorted(report.unknown.items(), key=lambda item: -len(item[1]))[: 2 * _SHOWN]:
        guess = finder.nearest(path)
        nearest = f"; the nearest is {quote(guess, 200)}" if guess else ""
        shown.append(
            f"\n  {quote(format_path(path), 200)} ({report.origin.unit} {format_list(path_lines, 3)}{nearest})"
        )
    more = f"\n  and {len(report.unknown) - len(shown):,} more" * (len(report.unknown) > len(shown))
    rows = format_count(len(lines), "row")
    opening = f"Left out {rows} with" if skip_unknown else f"There {'is' if len(lines) == 1 else 'are'} {rows} with"
    remedy = (
        "Correct the labels or add them to the taxonomy"
        + f", or give {spell('skip_unknown', True)}" * (not skip_unknown)
        + "."
    )
    message = f"{opening} a label outside the taxonomy:{''.join(shown)}{more}"
    return Finding("unknown_labels", True, message, remedy, {report.origin: lines})
