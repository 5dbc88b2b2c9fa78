"""`branchwise serve`."""

from typing import Annotated

from typer import Option

from branchwise.cli.data_flags import ModelArgument


def serve(
    model: ModelArgument,
    host: Annotated[str, Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8000,
) -> None:
    """Answer over HTTP, with a page for trying texts. Set BRANCHWISE_TOKEN to ask for a bearer token."""
    from branchwise.serving import serve

    serve.serve(model, host, port)
