"""A corpus to train on with its taxonomy, and a report of what was left out or merged on the way."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from branchwise.data.abbreviations import Abbreviations
from branchwise.data.corpus import Corpus, concatenate, read_windows
from branchwise.data.hashed_labels import HashedLabels
from branchwise.data.label_reader import LabelReader, ParsedLabel
from branchwise.data.options import DEFAULT_MULTI_SEP, DataOptions
from branchwise.data.written_labels import LabelList
from branchwise.io.tables.origin import Origin
from branchwise.io.tables.table import Table
from branchwise.labels.spellings import commonest_spellings
from branchwise.labels.taxonomy import NodePath, Taxonomy, deepest, refuse_deep_path
from branchwise.support.errors import InputError, quote
from branchwise.support.option_names import spell


@dataclass
class ReadingReport:
    """How many of a table's rows can be used and, by line, what happened to the others."""

    origin: Origin
    usable: int = 0
    unlabelled: list[int] = field(default_factory=list)
    textless: list[int] = field(default_factory=list)
    unknown: dict[NodePath, list[int]] = field(default_factory=lambda: defaultdict(list))
    respelled: dict[tuple[NodePath, NodePath], list[int]] = field(default_factory=lambda: defaultdict(list))

    @property
    def unknown_lines(self) -> list[int]:
        return sorted({line for lines in self.unknown.values() for line in lines})


@dataclass(frozen=True)
class Dataset:
    """`reports` has one for each table, with that of `valid` last."""

    options: DataOptions
    taxonomy: Taxonomy
    train: Corpus
    valid: Corpus | None
    reports: list[ReadingReport]
    unlabelled: Sequence[str] = ()
    index: HashedLabels | None = None
    abbreviations: Abbreviations | None = None

    @property
    def corpora(self) -> list[Corpus]:
        return [self.train] if self.valid is None else [self.train, self.valid]


def build_dataset(
    train: Sequence[Table],
    valid: Table | None,
    options: DataOptions,
    taxonomy: Taxonomy | None,
    earlier: Taxonomy | None = None,
) -> Dataset:
    """Without a `taxonomy`, an `earlier` model's is used: as it is if it was official, or else grown by the labels."""
    taxonomy = taxonomy or (earlier if options.taxonomy_given else None)
    options = replace(options, taxonomy_given=taxonomy is not None)
    reader, tables = LabelReader(options, taxonomy), [*train, valid] if valid else train
    corpora = [concatenate(read_windows(table)) for table in tables]
    parsed = [[_parse_label(reader, corpus, row) for row in range(len(corpus))] for corpus in corpora]
    _refuse_ambiguous(concatenate(corpora[: len(train)]), list(chain(*parsed[: len(train)])), options)
    spelling: dict[NodePath, NodePath] = {}
    if taxonomy is None:
        votes = Counter(path for labels in parsed for label in labels for path in label.paths)
        votes.update(dict.fromkeys(earlier.index if earlier else (), votes.total() + 1))
        spelling = commonest_spellings(votes)
    reports = [ReadingReport(table.origin) for table in tables]
    corpora = [_keep_usable(*each, spelling) for each in zip(corpora, parsed, reports, strict=True)]
    if taxonomy is None:
        taxonomy = Taxonomy.from_paths(path for corpus in corpora for label in corpus.labels for path in label)
        if earlier:
            taxonomy = Taxonomy([*earlier, *(node for node in taxonomy if node.path not in earlier.index)])
    return Dataset(options, taxonomy, concatenate(corpora[: len(train)]), corpora[-1] if valid else None, reports)


def _parse_label(reader: LabelReader, corpus: Corpus, row: int) -> ParsedLabel:
    label = reader.read(corpus.written_labels[row], place := corpus.place(row))
    for path in label.paths:
        refuse_deep_path(path, f"{place}: ")
    return label


def _keep_usable(
    corpus: Corpus, parsed: list[ParsedLabel], report: ReadingReport, spelling: dict[NodePath, NodePath]
) -> Corpus:
    labels = {label: deepest(spelling.get(path, path) for path in label.paths) for label in set(parsed)}
    usable = []
    for row, (line, label) in enumerate(zip(corpus.lines, parsed, strict=True)):
        if not label.paths:
            report.unlabelled.append(line)
        elif label.unknown:
            for path in label.unknown:
                report.unknown[path].append(line)
        elif not corpus.texts[row].strip():
            report.textless.append(line)
        else:
            usable.append(row)
            for path in label.paths:
                if spelling.get(path, path) != path:
                    report.respelled[path, spelling[path]].append(line)
    report.usable = len(usable)
    return replace(corpus, labels=[labels[label] for label in parsed]).subset(usable)


def _refuse_ambiguous(corpus: Corpus, parsed: Sequence[ParsedLabel], options: DataOptions) -> None:
    """Several names in a label, and never a path: they may be the levels of one path, or several paths."""
    if options.multi_sep is not None or not options.between_paths:
        return
    if any(options.between_levels in written for written in corpus.written_labels if isinstance(written, str)):
        return
    for row, (written, label) in enumerate(zip(corpus.written_labels, parsed, strict=True)):
        if len(label.paths) < 2 or (options.taxonomy_given and not label.unknown):
            continue  # names or ids that a taxonomy knows mean the same either way
        if isinstance(written, str) and DEFAULT_MULTI_SEP in written:
            raise InputError(
                f"{corpus.place(row)}: labels such as {quote(written)} hold | but never {options.path_sep}, "
                f"so | could mean either levels or paths.\nGive {spell('path_sep', '|')} if it divides the levels "
                f"of one path, or {spell('multi_sep', '|')} if it divides paths."
            )
        if isinstance(written, LabelList) and corpus.origins[row].unit != "position" and not options.taxonomy_given:
            if any(len(path) > 1 for other in parsed for path in other.paths):
                return
            raise InputError(
                f"{corpus.place(row)}: labels such as {list(written)} are lists of names, which do not say how the "
                f'names nest.\nGive the tree with {spell("taxonomy")}, write paths as "A > B", '
                f"or give {spell('multi_sep', '|')} if every name is a top-level category."
            )
