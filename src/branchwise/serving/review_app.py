"""The review page's routes. They are internal: only the page uses them."""

from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from branchwise.curation.review.session import Review
from branchwise.serving.page_files import add_page
from branchwise.support.errors import InputError

_OWN_HOSTS = {"127.0.0.1", "localhost"}


class Choice(BaseModel):
    row: int
    nodes: list[int] | None
    edition: str


async def _same_origin(request: Request) -> None:
    """Another site may post a form here, or point its own name at this machine to read the rows."""
    host = request.headers.get("host", "")
    foreign = request.headers.get("origin", f"http://{host}") != f"http://{host}"
    if foreign or host.partition(":")[0] not in _OWN_HOSTS:
        raise HTTPException(403, "Only the review's own page may do this.")


def create_review_app(review: Review, edition: str) -> FastAPI:
    """The routes run one at a time. `edition` changes with the rows or the model, whose numbers a page holds."""
    app = FastAPI(openapi_url=None, dependencies=[Depends(_same_origin)])

    @app.exception_handler(InputError)
    async def refused(_: Request, error: InputError) -> Response:
        return JSONResponse({"detail": str(error)}, 409)

    add_page(app, "review")

    @app.get("/taxonomy")
    async def taxonomy() -> Response:
        nodes = [(node.path, node.id) for node in review.taxonomy]
        return JSONResponse({"nodes": nodes, "multi_path": review.rows.space.multi_path, "edition": edition})

    @app.get("/state")
    async def state() -> dict[str, Any]:
        return review.state()

    @app.post("/decide")
    async def decide(choice: Choice) -> dict[str, Any]:
        if choice.edition != edition:
            raise InputError("The review was started again with other rows or another model. Reload the page.")
        review.decide(choice.row, choice.nodes)
        return review.state()

    @app.post("/undo")
    async def undo() -> dict[str, Any]:
        review.undo()
        return review.state()

    return app
