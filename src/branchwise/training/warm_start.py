"""`--start-from`: what a new run takes over from an earlier model, beside its members' weights."""

from dataclasses import replace

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.data.corpus import Corpus
from branchwise.data.hashed_labels import HashedLabels
from branchwise.data.seen_rows import SeenRows
from branchwise.data.splitting import Split
from branchwise.decisions.decider import Decider, restore_decider
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy, format_path, match_nodes, renamed_paths
from branchwise.models.scorer import WarmStart
from branchwise.support.errors import InputError, format_count, format_list, quote
from branchwise.support.option_names import spell, spell_command
from branchwise.support.progress import log


def widen_space(earlier: Bundle, space: LabelSpace) -> LabelSpace:
    """The answers that the earlier model could give stay possible, though the new rows may not show them."""
    old, taxonomy = earlier.space, space.taxonomy
    if old.multi_path or space.multi_path or space.partial:
        return LabelSpace(taxonomy, multi_path=old.multi_path or space.multi_path, partial=space.partial)
    stopped = np.isin(match_nodes(old.taxonomy, taxonomy), [old.taxonomy.index[path] for path in old.stops])
    stops = {taxonomy[node].path for node in np.flatnonzero(stopped & ~taxonomy.is_leaf)}
    return LabelSpace(taxonomy, stops=stops | set(space.stops))


def continue_split(earlier: SeenRows, split: Split, valid_rows: int) -> Split:
    """Say what the earlier model's rows mean for this split, and give up the proof if they are not known."""
    if earlier.trained_on is not None:
        if rows := int(earlier.contains(earlier.trained_on, split.corpus).sum()):
            log.info(
                "The text or group of %s trained the earlier model, so they are not held out.",
                format_count(rows, "row"),
            )
        return split
    log.warning(
        "The earlier model does not say which rows trained it, so held-out scores may flatter this one, and it "
        "will promise no error rate until you run %s on new rows.",
        spell_command("calibrate"),
    )
    training = split.training if valid_rows else np.setdiff1d(np.arange(len(split.corpus)), split.validation)
    return replace(
        split, training=training, proof=split.proof[:0], proof_share=0.0, seen=replace(split.seen, trained_on=None)
    )


def carry_index(earlier: Bundle, taxonomy: Taxonomy) -> HashedLabels | None:
    """The earlier model's index, with its nodes as the new taxonomy names them."""
    if earlier.index is None:
        return None
    index = earlier.index.rename(renamed_paths(earlier.taxonomy, taxonomy))
    if gone := sorted({path for label in index.labels for path in label} - taxonomy.index.keys()):
        raise InputError(
            f"The earlier model's index has labels that the taxonomy now lacks: "
            f"{format_list([quote(format_path(path), 200) for path in gone], 3)}. Give a new {spell('index')}."
        )
    return index


def match_earlier_model(earlier: Bundle, corpus: Corpus) -> WarmStart:
    old, new = earlier.space, corpus.targets.space
    matched, source = match_nodes(old.taxonomy, new.taxonomy), np.full(len(new.tree), -1)
    if not corpus.targets.counts()[new.visible[matched >= 0]].any():
        log.warning(
            f"None of these rows lies in a node that the {spell('start_from')} model knows. Check "
            f"{spell('label_columns')}."
        )
    source[new.visible] = np.where(matched >= 0, old.visible[matched], -1)
    old_stops = dict(zip(old.tree.parent[old.stop_leaves].tolist(), old.stop_leaves.tolist(), strict=True))
    source[new.stop_leaves] = [old_stops.get(parent, -1) for parent in source[new.tree.parent[new.stop_leaves]]]
    rows = np.zeros(len(old.tree))
    rows[old.visible] = earlier.training_rows
    below = np.bincount(old.tree.parent + 1, rows, minlength=len(rows) + 1)[1:]
    rows[old.stop_leaves] = (rows - below)[old.tree.parent[old.stop_leaves]]
    start = WarmStart(earlier.members, source, np.where(source >= 0, rows[source], 0).astype(np.int64))
    kept = int((matched >= 0).sum())
    log.info(
        "%s keep their weights, %s are new, and %s are gone.",
        *(format_count(kept, "node"), f"{len(matched) - kept:,}", f"{len(old.taxonomy) - kept:,}"),
    )
    if start.rows[new.leaves][corpus.targets.counts()[new.leaves] == 0].sum() > 0.2 * start.rows[new.leaves].sum():
        log.warning("Many classes have no rows here, and the model may forget them. Give the earlier rows too.")
    return start


def reuse_decider(old: Decider, new: Decider, start: WarmStart) -> Decider:
    """For when no rows can calibrate: the earlier calibration, if the tree is of the same kind and depth."""
    fresh, arrays = new.arrays(), old.arrays()
    if fresh.keys() != arrays.keys() or fresh["weights"].shape != arrays["weights"].shape:
        return new
    for name in arrays.keys() - {"weights"}:
        arrays[name] = np.where(start.source >= 0, arrays[name][start.source], fresh[name])
    return restore_decider(new.space, arrays)
