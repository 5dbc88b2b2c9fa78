"""One person's way through the rows: what is shown next, and what deciding, skipping and undoing do."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from branchwise.curation.review.rows import ReviewRows
from branchwise.curation.similar import SimilarRows
from branchwise.labels.taxonomy import Label, deepest
from branchwise.support.errors import InputError

_CHOICES, _SIMILAR = 9, 4
_SHOWN_CHARACTERS, _SIMILAR_CHARACTERS = 20_000, 300


class Review:
    """A skipped row goes to the end of the queue. A change is stored before anything here follows it."""

    def __init__(self, rows: ReviewRows, examples: Sequence[tuple[str, Label]]) -> None:
        self.rows, self.taxonomy, self._done = rows, rows.space.taxonomy, rows.store.decisions()
        self._queue = OrderedDict.fromkeys(rows.in_order())
        decided = {decision.row: rows.chosen(decision) for decision in self._done if decision.nodes}
        for decision in self._done:
            if decision.row in decided:
                self._queue.pop(decision.row, None)
            elif decision.row in self._queue:
                self._queue.move_to_end(decision.row)
        known = [*examples, *((rows.sheet.corpus.texts[row], label) for row, label in decided.items())]
        self._similar = SimilarRows(known, [rows.sheet.corpus.texts[row] for row in self._queue])
        self._decided = {row: number for number, row in enumerate(decided, len(examples))}  # its number in `_similar`

    def state(self) -> dict[str, Any]:
        """What the page shows."""
        counts = {"decided": len(self._decided), "left": len(self._queue), "can_undo": bool(self._done)}
        row = next(iter(self._queue), None)
        return counts | {"row": None if row is None else self._shown(row)}

    def decide(self, row: int, nodes: Sequence[int] | None) -> None:
        """Without nodes, a skip."""
        if row not in self._queue:
            raise InputError("That row has already been decided, perhaps in another tab. Reload the page.")
        if nodes is None:
            self._done.append(self.rows.store.add(row, None))
            self._queue.move_to_end(row)
            return
        if not nodes or not all(0 <= node < len(self.taxonomy) for node in nodes):
            raise InputError("Choose a node of the taxonomy.")
        label = deepest(self.taxonomy[node].path for node in nodes)
        if len(label) > 1 and not self.rows.space.multi_path:
            raise InputError("This model takes one path for a text. Choose one.")
        chosen = [{"path": list(path), "id": self.taxonomy[self.taxonomy.index[path]].id} for path in label]
        self._done.append(self.rows.store.add(row, chosen))
        del self._queue[row]
        self._decided[row] = self._similar.add(self.rows.sheet.corpus.texts[row], label)

    def undo(self) -> None:
        if not self._done:
            return
        self.rows.store.remove(self._done[-1])
        row = self._done.pop().row
        if row in self._decided:
            self._similar.remove(self._decided.pop(row))
        self._queue[row] = None
        self._queue.move_to_end(row, last=False)

    def _shown(self, row: int) -> dict[str, Any]:
        rows, index, text = self.rows, self.taxonomy.index, self.rows.sheet.corpus.texts[row]
        answer, label = rows.answer(row), rows.label(row)
        confidences = dict(answer["predicted"] + answer["other"])
        notes = {index[path]: "the audit's suggestion" for path in rows.suggested(row)}
        labelled = [index[path] for path in label if path in index]
        notes |= dict.fromkeys(labelled, "its label now")
        marked = labelled or [node for node, _ in answer["predicted"]]
        nodes = list(dict.fromkeys([*confidences, *notes]))
        nodes = [node for place, node in enumerate(nodes) if place < _CHOICES or node in marked or node in notes]
        return {
            "number": row,
            "place": rows.sheet.corpus.place(row),
            "text": text[:_SHOWN_CHARACTERS] + "…" * (len(text) > _SHOWN_CHARACTERS),
            "skipped": any(decision.row == row for decision in self._done),
            "unknown_label": [path for path in label if path not in index],
            "choices": [{"node": node, "confidence": confidences.get(node), "note": notes.get(node)} for node in nodes],
            "marked": marked,
            "similar": [
                {"text": other[:_SIMILAR_CHARACTERS], "label": other_label}
                for other, other_label in self._similar.nearest(text, _SIMILAR)
            ],
        }
