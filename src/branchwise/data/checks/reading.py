"""Findings about how the rows were read: what was left out, merged or taken in one of two ways."""

from collections.abc import Iterator

from branchwise.data.checks.finding import Finding
from branchwise.data.dataset import Dataset, Examples
from branchwise.labels.node_finder import NodeFinder
from branchwise.labels.taxonomy import format_path
from branchwise.support.errors import InputError, format_count, format_list, quote
from branchwise.support.progress import log

_SHOWN = 5


def require_trainable(dataset: Dataset, skip_unknown: bool) -> None:
    """Report how the rows were read, and stop if there is nothing sound to train on."""
    for finding in reading_findings(dataset, skip_unknown):
        if finding.kind == "unknown_labels" and not skip_unknown:
            raise InputError(str(finding))
        log.warning("%s", finding)
    for file in dataset.files:
        if not file.texts:
            raise InputError(f"{file.origin.name} has no row with both a text and a usable label. Check its columns.")


def reading_findings(dataset: Dataset, skip_unknown: bool) -> Iterator[Finding]:
    for file in dataset.files:
        if file.unknown:
            yield _unknown_labels(dataset, file, skip_unknown)
        for kind, lines, lacking in (("no_label", file.unlabelled, "label"), ("no_text", file.textless, "text")):
            if lines:
                message = f"Left out {format_count(len(lines), 'row')} without a {lacking}."
                yield Finding(kind, True, message, f"Fill in the {lacking} to train on such a row.", file.origin, lines)
        if file.respelled:
            merges = [
                f"{quote(format_path(written))} as {quote(format_path(kept))}" for written, kept in file.respelled
            ]
            message = (
                f"Merged labels that differ only in case, spacing or Unicode form: read {format_list(merges, _SHOWN)}."
            )
            remedy = "If they are different categories, rename one or list both in --taxonomy."
            lines = sorted({line for lines in file.respelled.values() for line in lines})
            yield Finding("merged_spellings", True, message, remedy, file.origin, lines)
    taxonomy, file = dataset.taxonomy, dataset.train
    inner = {node.path for node, is_leaf in zip(taxonomy, taxonomy.is_leaf, strict=True) if not is_leaf}
    lines = [entry.line for entry, label in zip(file.entries, file.labels, strict=True) if not inner.isdisjoint(label)]
    if lines and not dataset.options.partial:
        message = f"Labels that end at an inner node are taken as the whole answer: {format_count(len(lines), 'row')}."
        remedy = 'If they mean "somewhere below here", give --inner-labels partial.'
        yield Finding("inner_labels", True, message, remedy, file.origin, lines)


def _unknown_labels(dataset: Dataset, file: Examples, skip_unknown: bool) -> Finding:
    finder, lines, shown = NodeFinder(dataset.taxonomy), file.unknown_lines, []
    for path, own in sorted(file.unknown.items(), key=lambda item: -len(item[1]))[: 2 * _SHOWN]:
        guess = finder.nearest(path)
        nearest = f"; the nearest is {quote(guess, 200)}" if guess else ""
        shown.append(f"\n  {quote(format_path(path), 200)} ({file.origin.unit} {format_list(own, 3)}{nearest})")
    more = f"\n  and {len(file.unknown) - len(shown):,} more" * (len(file.unknown) > len(shown))
    rows = format_count(len(lines), "row")
    opening = f"Left out {rows} with" if skip_unknown else f"There {'is' if len(lines) == 1 else 'are'} {rows} with"
    remedy = "Correct the labels or add them to the taxonomy" + ", or give --skip-unknown" * (not skip_unknown) + "."
    message = f"{opening} a label outside the taxonomy:{''.join(shown)}{more}"
    return Finding("unknown_labels", True, message, remedy, file.origin, lines)
