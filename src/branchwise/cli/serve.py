"""`branchwise serve`."""

import os
from typing import Annotated

from typer import Option

from branchwise.cli.data_flags import ModelArgument
from branchwise.support.progress import log

_TOKEN = "BRANCHWISE_TOKEN"


def serve(
    model: ModelArgument,
    host: Annotated[str, Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8000,
) -> None:
    """Answer over HTTP, with a page for trying texts. Set BRANCHWISE_TOKEN to ask for a bearer token."""
    from branchwise.bundle.folder import load_model, model_digest
    from branchwise.serving.app import create_app
    from branchwise.serving.server import address_of, is_loopback, listen, run

    parts, token = load_model(model, "auto"), os.environ.get(_TOKEN, "").strip()
    app = create_app(parts, model_digest(model), token)
    with listen(host, port) as listener:
        if not token and not is_loopback(listener):
            log.warning("Anyone who can reach %s can use the model. Set %s to ask for a token.", host, _TOKEN)
        log.info("Serving %s at %s", model, address_of(listener))
        run(app, listener)
