"""What the service takes and gives, and the limits of a request."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from branchwise.decisions.answers import Status
from branchwise.support.errors import quote

MAX_TEXTS, MAX_BYTES, MAX_TOP_K = 1024, 8 << 20, 100


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    texts: Annotated[
        list[str | dict[str, Any]],
        Field(max_length=MAX_TEXTS, fail_fast=True, description="Strings, or records with the model's text columns."),
    ]
    top_k: Annotated[int, Field(ge=1, le=MAX_TOP_K)] | None = None
    max_error: Annotated[float, Field(gt=0, lt=1)] | None = None


class Prediction(BaseModel):
    path: list[str]
    id: str | None = None
    confidence: float


class Result(BaseModel):
    text: str
    status: Status
    predicted: list[Prediction]
    alternatives: list[Prediction] | None = None
    source: Literal["model", "index"] | None = None


class PredictResponse(BaseModel):
    results: list[Result]
    digest: str


class Problem(BaseModel):
    detail: str


async def read_body(request: Request) -> bytes:
    """Stops reading as soon as the body is known to be too large."""
    too_large = HTTPException(413, "The body is past the limit of 8 MiB in a request. Send fewer texts at a time.")
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BYTES:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None
    return bytes(body)


def parse_request(body: bytes) -> PredictRequest:
    try:
        return PredictRequest.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
    field, *inside = problem["loc"] or ("The body",)
    if problem["type"] == "json_invalid":
        raise HTTPException(400, f'{problem["msg"]}. Send UTF-8 JSON such as {{"texts": ["green tea"]}}.')
    if problem["type"] == "too_long":
        raise HTTPException(422, f"texts is past the limit of {MAX_TEXTS:,} texts in a request. Send fewer at a time.")
    if problem["type"] == "extra_forbidden":
        fields = ", ".join(PredictRequest.model_fields)
        raise HTTPException(422, f"There is no field {quote(field)}. The fields are: {fields}.")
    if inside:
        raise HTTPException(422, f"texts, position {inside[0]}: Input should be a string or a record.")
    raise HTTPException(422, f"{field}: {problem['msg']}.")
