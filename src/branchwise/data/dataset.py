"""Labelled examples with their taxonomy, and a record of what was left out or merged on the way."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from branchwise.data.entries import Entries, Entry, LabelList, Origin, join_columns
from branchwise.data.label_reader import LabelReader, ParsedLabel
from branchwise.data.options import DEFAULT_MULTI_SEP, DataOptions
from branchwise.labels.space import Label
from branchwise.labels.spellings import commonest_spellings
from branchwise.labels.taxonomy import NodePath, Taxonomy, deepest, refuse_deep_path
from branchwise.support.errors import InputError, quote


@dataclass
class Examples:
    """One file's usable rows and, by line, the others."""

    origin: Origin
    entries: list[Entry] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    unlabelled: list[int] = field(default_factory=list)
    textless: list[int] = field(default_factory=list)
    unknown: dict[NodePath, list[int]] = field(default_factory=lambda: defaultdict(list))
    respelled: dict[tuple[NodePath, NodePath], list[int]] = field(default_factory=lambda: defaultdict(list))

    @property
    def unknown_lines(self) -> list[int]:
        return sorted({line for lines in self.unknown.values() for line in lines})


@dataclass(frozen=True)
class Dataset:
    options: DataOptions
    taxonomy: Taxonomy
    train: Examples
    valid: Examples | None

    @property
    def files(self) -> list[Examples]:
        return [self.train, self.valid] if self.valid else [self.train]


def build_dataset(
    train: Entries,
    valid: Entries | None,
    options: DataOptions,
    taxonomy: Taxonomy | None,
    earlier: Taxonomy | None = None,
) -> Dataset:
    """Without a `taxonomy`, an `earlier` model's is used: as it is if it was official, or else grown by the labels."""
    taxonomy = taxonomy or (earlier if options.taxonomy_given else None)
    options = replace(options, taxonomy_given=taxonomy is not None)
    reader, files = LabelReader(options, taxonomy), [train, valid] if valid else [train]
    read = [[(entry, _reading(reader, entry, file.origin)) for entry in file.rows] for file in files]
    _refuse_ambiguous(train.origin, read[0], options)
    spelling: dict[NodePath, NodePath] = {}
    if taxonomy is None:
        votes = Counter(path for rows in read for _, one in rows for path in one.paths)
        votes.update(dict.fromkeys(earlier.index if earlier else (), votes.total() + 1))
        spelling = commonest_spellings(votes)
    examples = [_examples(file.origin, rows, spelling) for file, rows in zip(files, read, strict=True)]
    if taxonomy is None:
        taxonomy = Taxonomy.from_paths(path for file in examples for label in file.labels for path in label)
        taxonomy = Taxonomy([*earlier, *(n for n in taxonomy if n.path not in earlier.index)]) if earlier else taxonomy
    return Dataset(options, taxonomy, examples[0], examples[1] if valid else None)


def _reading(reader: LabelReader, entry: Entry, origin: Origin) -> ParsedLabel:
    reading = reader.read(entry.label, origin.at(entry.line))
    for path in reading.paths:
        refuse_deep_path(path, f"{origin.at(entry.line)}: ")
    return reading


def _examples(origin: Origin, rows: list[tuple[Entry, ParsedLabel]], spelling: dict[NodePath, NodePath]) -> Examples:
    examples, labels = Examples(origin), dict[ParsedLabel, Label]()
    for entry, reading in rows:
        text = join_columns(entry.parts)
        if not reading.paths:
            examples.unlabelled.append(entry.line)
        elif reading.unknown:
            for path in reading.unknown:
                examples.unknown[path].append(entry.line)
        elif not text.strip():
            examples.textless.append(entry.line)
        else:
            if reading not in labels:
                labels[reading] = deepest(spelling.get(path, path) for path in reading.paths)
            for path in reading.paths:
                if spelling.get(path, path) != path:
                    examples.respelled[path, spelling[path]].append(entry.line)
            examples.entries.append(entry)
            examples.texts.append(text)
            examples.labels.append(labels[reading])
    return examples


def _refuse_ambiguous(origin: Origin, rows: Sequence[tuple[Entry, ParsedLabel]], options: DataOptions) -> None:
    """Several names in a label, and never a path: they may be the levels of one path, or several paths."""
    if options.multi_sep is not None or not options.between_paths:
        return
    if any(options.between_levels in entry.label for entry, _ in rows if isinstance(entry.label, str)):
        return
    for entry, reading in rows:
        if len(reading.paths) < 2 or (options.taxonomy_given and not reading.unknown):
            continue  # names or ids that a taxonomy knows mean the same either way
        if isinstance(entry.label, str) and DEFAULT_MULTI_SEP in entry.label:
            raise InputError(
                f"{origin.at(entry.line)}: labels such as {quote(entry.label)} hold | but never {options.path_sep}, "
                "so | could mean either levels or paths.\n"
                "Give --path-sep '|' if it divides the levels of one path, or --multi-sep '|' if it divides paths."
            )
        from_file = isinstance(entry.label, LabelList) and origin.unit != "position" and not options.taxonomy_given
        if from_file and all(len(path) == 1 for _, one in rows for path in one.paths):
            raise InputError(
                f"{origin.at(entry.line)}: labels such as {list(entry.label)} are lists of names, which do not say "
                'how the names nest.\nGive the tree with --taxonomy, write paths as "A > B", '
                "or give --multi-sep '|' if every name is a top-level category."
            )
        if from_file:
            return
