"""`--start-from`: what a new run takes over from an earlier model, beside its members' weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from branchwise.bundle.folder import Bundle
from branchwise.data.splitting import Split, split_rows
from branchwise.decisions.decider import Decider, restore_decider
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import match_nodes
from branchwise.models.scorer import Rows, WarmStart
from branchwise.support.errors import format_count
from branchwise.support.progress import log


def widen_space(earlier: Bundle, space: LabelSpace) -> LabelSpace:
    """The answers that the earlier model could give stay possible, though the new rows may not show them."""
    old, taxonomy = earlier.decider.space, space.taxonomy
    if old.multi_path or space.multi_path or space.partial:
        return LabelSpace(taxonomy, multi_path=old.multi_path or space.multi_path, partial=space.partial)
    stopped = np.isin(match_nodes(old.taxonomy, taxonomy), [old.taxonomy.index[path] for path in old.stops])
    stops = {taxonomy[node].path for node in np.flatnonzero(stopped & ~taxonomy.is_leaf)}
    return LabelSpace(taxonomy, stops=stops | set(space.stops))


def split_seed(parts: Bundle) -> int:
    return parts.training.get("split", {}).get("seed", parts.training["seed"])


def continue_split(earlier: Bundle, rows: Rows, groups: Sequence[str], valid_rows: int) -> Split:
    """The earlier split, extended: no row that trained any model before this one is held out."""
    split = split_rows(rows.texts, groups, rows.targets, split_seed(earlier), valid_rows, earlier.trained_on)
    if earlier.trained_on is not None:
        return split
    log.warning(
        "The earlier model does not say which rows trained it, so held-out scores may flatter this one, and it "
        "will promise no error rate until you run `branchwise calibrate` on new rows."
    )
    fit, none = split.fit if valid_rows else np.union1d(split.fit, split.promise), split.promise[:0]
    return replace(split, fit=fit, promise=none, promise_share=0.0, trained_on=None)


def match_earlier_model(earlier: Bundle, fit: Rows) -> WarmStart:
    old, new = earlier.decider.space, fit.targets.space
    matched, source = match_nodes(old.taxonomy, new.taxonomy), np.full(len(new.tree), -1)
    if not fit.targets.counts()[new.visible[matched >= 0]].any():
        log.warning("None of these rows lies in a node that the --start-from model knows. Check --label.")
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
    if start.rows[new.leaves][fit.targets.counts()[new.leaves] == 0].sum() > 0.2 * start.rows[new.leaves].sum():
        log.warning("Many classes have no rows here, and the model may forget them. Give the earlier rows too.")
    return start


def reuse_decider(old: Decider, new: Decider, start: WarmStart) -> Decider:
    """For when no rows can calibrate: the earlier calibration, if the tree is of the same kind and depth."""
    if type(old) is not type(new) or old.weights.shape != new.weights.shape:
        return new
    fresh, arrays = new.arrays(), old.arrays()
    for name in arrays.keys() - {"weights"}:
        arrays[name] = np.where(start.source >= 0, arrays[name][start.source], fresh[name])
    return restore_decider(new.space, arrays)
