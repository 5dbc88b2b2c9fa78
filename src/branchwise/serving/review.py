"""`branchwise review`: the page, or the export of its decisions."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

from branchwise.bundle.bundle import Bundle
from branchwise.bundle.folder import load_model, model_digest
from branchwise.curation.mapping.propose import NEW, OLD_PATH
from branchwise.curation.review.mapping_rows import MappingRows, is_mapping
from branchwise.curation.review.rows import ReviewRows
from branchwise.curation.review.session import Review
from branchwise.curation.review.store import ReviewStore
from branchwise.curation.sheet import Sheet
from branchwise.data.corpus import concatenate
from branchwise.data.provenance import DECIDERS
from branchwise.data.reader import DataReader
from branchwise.io.tables.table import Source
from branchwise.io.writers.destination import Destination
from branchwise.prediction.classifier import bundle_of
from branchwise.serving.review_app import create_review_app
from branchwise.serving.server import address_of, listen, run_server
from branchwise.support.atomic import sibling_path
from branchwise.support.digests import digest
from branchwise.support.errors import InputError, format_count
from branchwise.support.progress import log, logging_from
from branchwise.training.train import train


def review(
    model: Path,
    data: Path,
    reader: DataReader,
    *,
    max_error: float | None,
    examples: Path | None,
    store: Path | None,
    export: Path | None,
    overwrite: bool,
    port: int,
) -> None:
    if Source(data).is_stdin:
        raise InputError("A review is taken up again from its file, so it cannot read standard input. Give a file.")
    store = store or sibling_path(data, ".review")
    destination = export and Destination.checked(export, None, overwrite, data, examples, store, reader.taxonomy)
    bundle, of_model = _open_model(model, reader)
    options, kind = reader.options(replace(bundle.options, group=None)), ReviewRows
    if is_mapping(reader, data):
        options, kind = replace(options, text=(OLD_PATH,), label=(NEW,), taxonomy_given=True), MappingRows
    sheet = Sheet(reader.open(data, None, options, labelled=False), options)
    if export and not store.exists():
        raise InputError(f"{store} does not exist, so there is nothing to export. Review first, or give --store.")
    of_texts = digest(sheet.corpus.texts)
    if kind is MappingRows:  # its answers come from the file
        of_model = digest([of_model, digest(data)])
    decisions = ReviewStore(store, of_texts, data.name)
    if destination:
        rate = decisions.last_max_error if max_error is None else max_error
        counts = Counter(kind(bundle, of_model, sheet, decisions, rate).export(destination))
        shown = ", ".join(f"{name or 'nobody'} {counts[name]:,}" for name in (*DECIDERS, "") if counts[name])
        log.info("Wrote %s to %s. Decided by: %s.", format_count(len(sheet), "row"), export, shown)
        return
    with listen("127.0.0.1", port) as listener:
        table = examples and replace(reader, sheet=None).open(examples, None, options)
        known = concatenate(reader.read_labelled(table, options, bundle.taxonomy) if table else ())
        rows = kind(bundle, of_model, sheet, decisions, max_error)
        session = Review(rows, list(zip(known.texts, known.labels, strict=True)))
        log.info("Decisions are kept in %s. Ctrl-C stops. Review at %s", store, address_of(listener))
        run_server(create_review_app(session, digest([of_model, of_texts])), listener)


def _open_model(model: Path, reader: DataReader) -> tuple[Bundle, str]:
    """With its digest. A taxonomy file stands for a quick model of its names, which is all that a mapping needs."""
    if not model.is_file():
        return load_model(model, "auto"), model_digest(model)
    taxonomy = replace(reader, taxonomy=model).read_taxonomy(reader.options())
    with logging_from(logging.ERROR):
        return bundle_of(
            train(taxonomy=taxonomy, model="linear", settings={"char_ngrams": False, "epochs": 1})
        ), digest(model)
