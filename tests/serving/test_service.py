import asyncio
import json
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from samples import noisy_shop

from branchwise.models.linear.scorer import LinearScorer
from branchwise.serving import serve
from branchwise.serving.app import create_app


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, trust_env=False) as opened:
        yield opened


def begun_request(address, headers):
    connection = socket.create_connection(("127.0.0.1", httpx.URL(address).port), timeout=20)
    connection.sendall(f"POST /v1/predict HTTP/1.1\r\nHost: here\r\n{headers}\r\n\r\n".encode())
    return connection


def sample(client, name, **labels):
    found = (one for family in text_string_to_metric_families(client.get("/metrics").text) for one in family.samples)
    return sum(one.value for one in found if one.name == name and labels.items() <= one.labels.items())


def test_concurrent_clients_each_get_their_own_answers(client, served_model):
    texts, asks = noisy_shop(120, seed=3)[0], [{}, {"top_k": 3}, {"max_error": 0.1, "top_k": 2}]
    bodies = [
        {"texts": [text, "", {"text": text.upper()}][: row % 4], **asks[row % 3]} for row, text in enumerate(texts)
    ]
    with ThreadPoolExecutor(16) as pool:
        responses = list(pool.map(lambda body: client.post("/v1/predict", json=body).json(), bodies))
    digest = client.get("/v1/model").json()["digest"]
    for body, response in zip(bodies, responses, strict=True):
        expected = [answer.to_dict() for answer in served_model[1].predict(**body)]
        assert response == {"results": json.loads(json.dumps(expected), parse_float=near), "digest": digest}


def near(number):
    return pytest.approx(float(number), abs=1e-5)


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b'{"texts": ["tea"', 400, "line 1 column 16"),
        (b'{"texts": ["\xff"]}', 400, "UTF-8"),
        (b"[" * 9999, 400, "JSON"),
        (b"[]", 422, "The body"),
        ({}, 422, "texts"),
        ({"texts": "tea"}, 422, "texts"),
        ({"texts": ["tea", 5]}, 422, "texts, position 1"),
        ({"texts": [{"title": "tea"}]}, 422, 'no column "text"'),
        ({"texts": [], "topk": 3}, 422, '"topk"'),
        ({"texts": [], "top_k": "3"}, 422, "top_k"),
        ({"texts": [], "top_k": 0}, 422, "top_k"),
        ({"texts": [], "max_error": 5}, 422, "max_error"),
        ({"texts": [], "max_error": 1e-6}, 422, "calibrate"),
        ({"texts": [], "max_error": 5e-324}, 422, "max_error cannot be"),
        ({"texts": ["x"] * 1025}, 422, "1,024 texts"),
        ({"texts": ["x" * (2**20 + 1)]}, 422, "1 MiB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_names_its_field_or_limit(client, body, status, message):
    response = client.post("/v1/predict", content=body if isinstance(body, bytes) else json.dumps(body))
    assert response.status_code == status and message in response.json()["detail"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused_before_its_end(address, chunked):
    with begun_request(address, "Transfer-Encoding: chunked" if chunked else "Content-Length: 9000000") as connection:
        connection.sendall(b"900000\r\n" + b" " * (2**23 + 1) if chunked else b"{")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_the_other_routes(client, served_model):
    assert client.get("/healthz").json() == {"status": "ok"}
    assert [tuple(node["path"]) for node in client.get("/v1/taxonomy").json()] == list(served_model[1].taxonomy.index)
    watched = [
        ("branchwise_answers_total", {"status": "complete"}),
        ("branchwise_answers_total", {"status": "empty"}),
        ("branchwise_confidence_bucket", {"le": "0.5"}),
        ("branchwise_request_seconds_count", {"route": "/v1/predict"}),
        ("branchwise_requests_total", {"route": "other", "code": "404"}),
    ]
    before = [sample(client, name, **labels) for name, labels in watched]
    client.post("/v1/predict", json={"texts": ["oolong", "the", ""]}), client.get("/nowhere")
    after = [sample(client, name, **labels) for name, labels in watched]
    assert [now - then for now, then in zip(after, before, strict=True)] == [2, 1, 1, 1, 1]


def test_a_token_guards_the_model_and_sigterm_finishes_what_was_accepted(serving):
    body = json.dumps({"texts": ["private oolong"]}).encode()
    with serving("s3cret") as (process, address), httpx.Client(base_url=address, trust_env=False) as client:
        for header in ("", "Bearer wrong", "Basic s3cret"):
            assert client.post("/v1/predict", content=body, headers={"Authorization": header}).status_code == 401
        routes = ("/v1/model", "/v1/taxonomy", "/metrics", "/healthz?private", "/")
        assert [client.get(route).status_code for route in routes] == [401, 401, 401, 200, 200]
        headers = f"Authorization: Bearer s3cret\r\nExpect: 100-continue\r\nContent-Length: {len(body)}"
        with begun_request(address, headers) as connection:
            assert b"100 Continue" in connection.recv(100)
            process.send_signal(signal.SIGTERM)
            with pytest.raises(httpx.TransportError):
                while client.get("/healthz"):
                    time.sleep(0.05)
            connection.sendall(body)
            assert b'"Tea"' in connection.makefile("rb").read()
        assert process.wait(20) == 0 and "private" not in process.stderr.read()


def test_waiting_requests_share_a_batch_that_one_cannot_spoil_and_the_queue_is_bounded(
    served_model, monkeypatch, caplog
):
    release, batches, scores = threading.Event(), [], LinearScorer.scores

    def held(self, texts):
        batches.append(len(texts))
        release.wait(20)
        if "poison" in texts:
            raise RuntimeError("poison")
        return scores(self, texts)

    async def requests():
        transport = httpx.ASGITransport(create_app(served_model[1]._bundle, "digest", None))
        async with httpx.AsyncClient(transport=transport, base_url="http://here") as client:
            sent = []
            for texts in (["first"], ["tea"], ["poison"], ["saw"], *[["x"] * 1024] * 4):
                sent.append(asyncio.create_task(client.post("/v1/predict", json={"texts": texts})))
                await asyncio.sleep(0.05)
            await sent[-1]
            release.set()
            return [*await asyncio.gather(*sent), await client.post("/v1/predict", json={"texts": ["x"] * 1024})]

    monkeypatch.setattr(LinearScorer, "scores", held)
    responses = asyncio.run(requests())
    assert [one.status_code for one in responses] == [200, 200, 500, 200, 200, 200, 200, 503, 200]
    assert responses[7].headers["Retry-After"] == "1" and batches[:5] == [1, 3, 1, 1, 1]
    assert "RuntimeError" in caplog.text and "poison" not in caplog.text


def test_leaving_loopback_without_a_token_warns_and_a_taken_port_is_named(cli, served_model, address, monkeypatch):
    assert "--port" in cli("serve", served_model[0], "--port", httpx.URL(address).port, status=2).err
    monkeypatch.setattr(serve, "run_server", lambda *_: None)
    assert "BRANCHWISE_TOKEN" not in cli("serve", served_model[0], "--port", 0).err
    monkeypatch.setattr(serve, "is_loopback", lambda _: False)
    assert "BRANCHWISE_TOKEN" in cli("serve", served_model[0], "--port", 0).err


def test_schemathesis_finds_no_server_error(address, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance,negative_data_rejection"
    options = ["--checks", checks, "--max-examples", "100", "--seed", "0", "--phases", "coverage,fuzzing"]
    program = Path(sys.executable).with_name("schemathesis")
    run = subprocess.run([program, "run", f"{address}/openapi.json", *options], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout.decode()
