"""`branchwise review`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from branchwise.cli.data_flags import DataArgument, DataFlags, ModelArgument, with_data_flags
from branchwise.support.atomic import sibling_path
from branchwise.support.errors import InputError, format_count
from branchwise.support.progress import log


@with_data_flags
def review(
    flags: DataFlags,
    model: ModelArgument,
    data: DataArgument,
    max_error: Annotated[
        float | None, Option(metavar="0.05", help="Only rows that are not complete at this rate.")
    ] = None,
    examples: Annotated[Path | None, Option(metavar="FILE", help="Labelled rows, to show similar ones.")] = None,
    store: Annotated[Path | None, Option(metavar="FILE", help="Keeps the decisions.  [default: DATA.review]")] = None,
    export: Annotated[Path | None, Option(metavar="FILE", help="Write every row with its label, and stop.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export.")] = False,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8001,
) -> None:
    """Decide rows in a local page, the least sure first."""
    from branchwise.bundle.folder import load_model, model_digest
    from branchwise.curation.review.rows import DECIDERS, ReviewRows
    from branchwise.curation.review.session import Review
    from branchwise.curation.review.store import ReviewStore
    from branchwise.curation.sheet import Sheet
    from branchwise.serving.review_app import create_review_app
    from branchwise.serving.server import address_of, listen, run
    from branchwise.training.identity import digest

    if flags.source(data).is_stdin:
        raise InputError("A review is taken up again from its file, so it cannot read standard input. Give a file.")
    store = store or sibling_path(data, ".review")
    destination = flags.destination(export, overwrite, data, examples, store) if export else None
    parts = load_model(model, "auto")
    parts = replace(parts, options=replace(parts.options, group=None))
    sheet = Sheet(flags.source(data), flags.options(parts.options), labelled=False)
    if export and not store.exists():
        raise InputError(f"{store} does not exist, so there is nothing to export. Review first, or give --store.")
    of_model, of_texts = model_digest(model), digest(sheet.texts)
    stored = ReviewStore(store, of_texts, data.name)
    if destination:
        rate = stored.last_max_error if max_error is None else max_error
        counts = Counter(ReviewRows(parts, of_model, sheet, stored, rate).export(destination))
        shown = ", ".join(f"{name or 'nobody'} {counts[name]:,}" for name in (*DECIDERS, "") if counts[name])
        log.info("Wrote %s to %s. Decided by: %s.", format_count(len(sheet), "row"), export, shown)
        return
    with listen("127.0.0.1", port) as listener:
        known = (
            [(one.text, one.label) for one in replace(flags, sheet=None).examples(parts, examples)] if examples else []
        )
        session = Review(ReviewRows(parts, of_model, sheet, stored, max_error), known)
        log.info("Decisions are kept in %s. Ctrl-C stops. Review at %s", store, address_of(listener))
        run(create_review_app(session, digest([of_model, of_texts])), listener)
