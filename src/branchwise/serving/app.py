"""The routes."""

import json
import secrets
from collections.abc import Sequence
from functools import lru_cache, partial
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from branchwise.bundle.bundle import Bundle
from branchwise.decisions.answers import Answer
from branchwise.decisions.replies import PredictOptions
from branchwise.io.cells import join_columns
from branchwise.io.tables.objects import text_rows
from branchwise.prediction.predict import check_predict_options, predict_texts
from branchwise.serving.batcher import Batcher, Overloaded
from branchwise.serving.metrics import Metrics, Timed
from branchwise.serving.page_files import add_page
from branchwise.serving.schemas import PredictRequest, PredictResponse, Problem, parse_request, read_body
from branchwise.support.errors import InputError
from branchwise.support.progress import log

_PROBLEMS = {
    400: "The body is not JSON.",
    401: "The bearer token is missing or wrong.",
    413: "The body is past 8 MiB.",
    422: "A field is wrong, or past its limit.",
    503: "The queue is full. Try again after Retry-After.",
}
_BODY = {"required": True, "content": {"application/json": {"schema": PredictRequest.model_json_schema()}}}


def _problems(*codes: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": Problem, "description": _PROBLEMS[code]} for code in codes}


def create_app(bundle: Bundle, digest: str, token: str | None) -> FastAPI:
    """With a `token`, all routes need it but the page, /healthz and the OpenAPI document."""
    app = FastAPI(title="Branchwise", version=version("branchwise"), docs_url=None, redoc_url=None)
    checked_options = lru_cache(maxsize=256)(partial(check_predict_options, bundle))

    def answering(texts: Sequence[str], options: PredictOptions) -> list[Answer]:
        replies = list(predict_texts(bundle, texts, options))
        metrics.count_batch((reply.answer, reply.full) for reply in replies)
        return [reply.answer for reply in replies]

    def authorise(request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if token and not (
            secrets.compare_digest(given.encode("latin-1"), token.encode()) and scheme.lower() == "bearer"
        ):
            raise HTTPException(401, "Send the header Authorization: Bearer TOKEN.", {"WWW-Authenticate": "Bearer"})

    batcher = Batcher(answering)
    metrics = Metrics(lambda: batcher.texts)
    app.add_middleware(Timed, metrics=metrics)

    @app.post(
        "/v1/predict",
        response_model=PredictResponse,
        responses=_problems(*_PROBLEMS),
        openapi_extra={"requestBody": _BODY},
    )
    async def predict(request: Request) -> Response:
        """One result for each text, in order."""
        authorise(request)
        try:
            batcher.require_room()
            asked = parse_request(await read_body(request))
            texts = [join_columns(cells) for cells in text_rows(asked.texts, bundle.options.text)]
            options = checked_options(top_k=asked.top_k, max_error=asked.max_error)
        except InputError as error:
            raise HTTPException(422, str(error)) from None
        except Overloaded:
            raise _busy() from None
        try:
            answers = await batcher.answers(texts, options)
        except Overloaded:
            raise _busy() from None
        except Exception as error:
            log.error("The model failed on a request: %s.", type(error).__name__)  # its message may quote a text
            raise HTTPException(500, "The model failed on these texts.") from None
        return _json({"results": [answer.to_dict() for answer in answers], "digest": digest})

    @app.get("/v1/taxonomy", responses=_problems(401))
    def taxonomy(request: Request) -> Response:
        """A list of the nodes, each with its path and id."""
        authorise(request)
        return _json([node.to_dict() for node in bundle.taxonomy])

    @app.get("/v1/model", responses=_problems(401))
    def model(request: Request) -> Response:
        """The model's digest and manifest."""
        authorise(request)
        return _json({"digest": digest, **bundle.manifest()})

    @app.get("/metrics", response_class=Response, responses=_problems(401))
    async def prometheus(request: Request) -> Response:
        """In Prometheus's text format."""
        authorise(request)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    add_page(app, "try")
    return app


def _json(value: Any) -> Response:
    return Response(json.dumps(value, ensure_ascii=False), media_type="application/json")


def _busy() -> HTTPException:
    return HTTPException(503, _PROBLEMS[503], {"Retry-After": "1"})
