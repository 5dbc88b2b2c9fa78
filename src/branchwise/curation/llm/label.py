"""`branchwise.label`."""

import contextvars
import sys
from collections.abc import Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from branchwise.bundle.bundle import Bundle
from branchwise.curation.llm.client import ChatClient
from branchwise.curation.llm.journal import Journal
from branchwise.curation.llm.prompt import Question
from branchwise.curation.sheet import Column, Records, Sheet
from branchwise.curation.similar import SimilarRows
from branchwise.data.corpus import Corpus
from branchwise.data.hashing import wording
from branchwise.data.label_writer import LabelWriter
from branchwise.data.provenance import DECIDED_BY, DECIDERS, LLM, MODEL, ORIGINAL, PERSON
from branchwise.data.reader import DataReader, FilePath, as_pair
from branchwise.decisions.error_counts import round_up
from branchwise.decisions.replies import Reply
from branchwise.io.writers.destination import Destination
from branchwise.labels.taxonomy import Label, deepest, format_label
from branchwise.prediction.classifier import Classifier, bundle_of
from branchwise.prediction.predict import check_predict_options, predict_texts
from branchwise.support.atomic import sibling_path
from branchwise.support.digests import digest
from branchwise.support.errors import ServiceError, format_count
from branchwise.support.limits import check_count
from branchwise.support.progress import log, progress

_SURE = 0.8  # without an error rate, a row is asked about under this confidence
_EXAMPLES = 5
_CHARACTERS_PER_TOKEN = 3.5
_REFUSALS_TO_STOP = 10


class Labelling(NamedTuple):
    """Every row, and the figures of `branchwise label --json`."""

    records: Records
    figures: dict[str, Any]


def label(
    model: Classifier | FilePath,
    data: Any,
    *,
    llm: str,
    llm_model: str,
    max_error: float | None = None,
    limit: int | None = None,
    examples: Any = None,
    top_k: int = 10,
    requests: int = 4,
    output: FilePath | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Labelling:
    """Have the language model `llm_model`, at the address `llm`, choose among the best `top_k` answers for unsure rows.

    Their texts, and the most similar labelled ones, are sent there. With `output`, the rows are written, and the
    replies are kept beside them, so that the same call goes on without paying twice.
    """
    for name, count in (("limit", limit), ("requests", requests)):
        check_count(name, count)
    client, reader, bundle = ChatClient(llm, llm_model), DataReader(**reading), bundle_of(model)
    target = Path(output) if output and str(output) != "-" else None
    journal = Journal(target and sibling_path(target, ".replies"))
    is_ours = bool(target and target.is_file() and digest(target) == journal.output_digest)
    destination = Destination.checked(Path(output), None, overwrite or is_ours, data, examples) if output else None
    options = reader.options(replace(bundle.options, group=None))
    sheet, writer = (
        Sheet(reader.open(data, None, options, labelled=False), options),
        LabelWriter(options, bundle.taxonomy),
    )
    corpus = sheet.corpus
    truth = {
        row: deepest(paths)
        for row, written in enumerate(corpus.written_labels)
        if corpus.is_real[row] and (paths := writer.reader.read(written, corpus.place(row)).paths)
    }
    known = [(corpus.texts[row], paths) for row, paths in truth.items()]
    if examples is not None:
        table = replace(reader, sheet=None).open(*as_pair(examples), options, name="examples")
        known += [
            pair
            for rows in reader.read_labelled(table, options, bundle.taxonomy)
            for pair in zip(rows.texts, rows.labels, strict=True)
        ]
    predict_options = replace(check_predict_options(bundle, top_k=top_k, max_error=max_error), claims=True)
    replies = list(predict_texts(bundle, corpus.texts, predict_options))
    questions = _make_questions(bundle, replies, _choose_rows(corpus, replies, truth, max_error)[:limit], known)
    keys = {row: digest([llm_model, question.messages]) for row, question in questions.items()}
    try:
        _ask(client, {keys[row]: question for row, question in questions.items()}, journal, requests)
    finally:
        chosen = {
            row: questions[row].read_reply(journal.replies[key]) for row, key in keys.items() if key in journal.replies
        }
        if chosen or not sys.exc_info()[0]:
            records = _write(sheet, writer, destination, chosen, truth, replies if max_error else [])
            if target:
                journal.note_output(target)
                log.info(
                    "Wrote %s to %s. The replies are kept in %s.", format_count(len(sheet), "row"), target, journal.path
                )
    return Labelling(records, _count(len(questions), chosen, truth, replies))


def _choose_rows(
    corpus: Corpus, replies: list[Reply], truth: Mapping[int, Label], max_error: float | None
) -> list[int]:
    """The least sure first. Rows with a real label are asked about only if most rows have one, to compare."""
    to_compare = 2 * len(truth) >= len(corpus)
    confidence = {
        row: claim.confidence
        for row, (answer, _, claim) in enumerate(replies)
        if claim and answer.source != "index" and (to_compare or row not in truth)
        if (answer.status != "complete" if max_error else claim.confidence < _SURE)
        if not (corpus.decided_by[row] == LLM and corpus.written_labels[row])
    }
    return sorted(confidence, key=confidence.__getitem__)


def _make_questions(
    bundle: Bundle, replies: list[Reply], rows: list[int], known: list[tuple[str, Label]]
) -> dict[int, Question]:
    similar, taxonomy, questions = SimilarRows(known, []), bundle.taxonomy, {}
    for row in rows:
        answer = replies[row].full
        shortlist = [taxonomy[taxonomy.index[node.path]] for node in answer.predicted + (answer.alternatives or ())]
        others = [
            pair for pair in similar.nearest(answer.text, 2 * _EXAMPLES) if wording(pair[0]) != wording(answer.text)
        ]
        questions[row] = Question(answer.text, shortlist, others[:_EXAMPLES], answer.multi_path)
    return questions


def _ask(client: ChatClient, questions: Mapping[str, Question], journal: Journal, requests: int) -> None:
    """Each reply is saved as it arrives. A failure lets the requests under way finish, and starts no more."""
    waiting = {key: question for key, question in questions.items() if key not in journal.replies}
    characters = sum(len(message["content"]) for question in waiting.values() for message in question.messages)
    log.info(
        "Sending %s, about %s, to %s at %s. %s already answered.",
        *(format_count(len(waiting), "row"), format_count(round_up(characters / _CHARACTERS_PER_TOKEN), "token")),
        *(client.model, client.url, f"{len(questions) - len(waiting):,}"),
    )
    refused: list[str] = []

    def ask(key: str) -> None:
        if (reply := client.ask(waiting[key])) is not None:
            return journal.add(key, reply)
        refused.append(key)
        if len(refused) >= min(_REFUSALS_TO_STOP, len(waiting)) and not waiting.keys() & journal.replies.copy():
            raise ServiceError(f"{client.url} refuses the rows: {client.refusal}")

    pool = ThreadPoolExecutor(requests)
    try:
        pending = {pool.submit(contextvars.copy_context().run, ask, key) for key in waiting}
        with progress("Asking") as report:
            while pending:
                done, pending = wait(pending, timeout=1, return_when=FIRST_EXCEPTION)
                for future in done:
                    future.result()
                report(1 - len(pending) / len(waiting))
    except ServiceError as error:
        raise ServiceError(f"{error}\nRun the same again to go on." if journal.path else str(error)) from None
    finally:
        pool.shutdown(cancel_futures=True)
    if refused:
        log.warning("The server refused %s: %s", format_count(len(refused), "row"), client.refusal)


def _write(
    sheet: Sheet,
    writer: LabelWriter,
    destination: Destination | None,
    chosen: Mapping[int, Label | None],
    truth: Mapping[int, Label],
    replies: list[Reply],
) -> Records:
    """A real label stays, with the language model's beside it. Of `replies`, the complete ones fill in their rows."""
    by_id, deciders = writer.writes_ids(sheet.corpus.written_labels), list(sheet.corpus.decided_by)
    new = {
        row: (MODEL, tuple(node.path for node in reply.answer.predicted))
        for row, reply in enumerate(replies)
        if reply.answer.status == "complete" and deciders[row] != LLM
    }
    new |= {row: (LLM, paths) for row, paths in chosen.items() if paths is not None}
    labels = {}
    for row in range(len(sheet)):
        if row in truth:
            deciders[row] = PERSON if deciders[row] == PERSON else ORIGINAL
        elif row in new:
            deciders[row], labels[row] = new[row][0], writer.cells(new[row][1], by_id)
    added = [Column(DECIDED_BY, str, deciders, ("", *DECIDERS))]
    if chosen.keys() & truth:
        added.append(Column("llm_label", str, [format_label(chosen.get(row) or ()) for row in range(len(sheet))]))
    return sheet.rewrite(destination, labels, added)


def _count(
    asked: int, chosen: Mapping[int, Label | None], truth: Mapping[int, Label], replies: list[Reply]
) -> dict[str, Any]:
    labels = list(chosen.values())
    figures: dict[str, Any] = {"rows": len(replies), "asked": asked, "labelled": sum(map(bool, labels))}
    figures |= {"none_fits": labels.count(()), "unusable": labels.count(None) + asked - len(labels)}
    if rows := [row for row in chosen if row in truth]:
        answers = {row: replies[row].full for row in rows}
        listed = {
            row: {node.path for node in answer.predicted + (answer.alternatives or ())}
            for row, answer in answers.items()
        }
        figures["comparison"] = {
            "rows": len(rows),
            "llm_accuracy": sum(chosen[row] == truth[row] for row in rows) / len(rows),
            "model_accuracy": sum(deepest(node.path for node in answers[row].predicted) == truth[row] for row in rows)
            / len(rows),
            "on_shortlist": sum(listed[row].issuperset(truth[row]) for row in rows) / len(rows),
        }
    return figures
