"""`branchwise serve`."""

import os
from pathlib import Path

from branchwise.bundle.folder import load_model, model_digest
from branchwise.serving.app import create_app
from branchwise.serving.server import address_of, is_loopback, listen, run_server
from branchwise.support.option_names import spelled_as_flags
from branchwise.support.progress import log

_TOKEN = "BRANCHWISE_TOKEN"


def serve(model: Path, host: str, port: int) -> None:
    bundle, token = load_model(model, "auto"), os.environ.get(_TOKEN, "").strip()
    app = create_app(bundle, model_digest(model), token)
    with listen(host, port) as listener:
        if not token and not is_loopback(listener):
            log.warning("Anyone who can reach %s can use the model. Set %s to ask for a token.", host, _TOKEN)
        log.info("Serving %s at %s", model, address_of(listener))
        with spelled_as_flags(False):  # a request's fields are named like Python's arguments
            run_server(app, listener)
