"""`branchwise serve` under clients that send one text at a time, beside the same model offline."""

import asyncio
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from measuring import parser, read, report

import branchwise


async def load(port: int, texts: list[str], clients: int) -> tuple[list[dict], np.ndarray, float]:
    """The answers, each one's milliseconds, and the rows per second. Bare sockets leave the cores to the server."""
    rows, answers, times = iter(range(len(texts))), [{}] * len(texts), np.zeros(len(texts))

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for row in rows:
            body, started = json.dumps({"texts": [texts[row]]}).encode(), time.perf_counter()
            writer.write(b"POST /v1/predict HTTP/1.1\r\nHost: here\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
            length = re.findall(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[0]
            [answers[row]] = json.loads(await reader.readexactly(int(length)))["results"]
            times[row] = 1000 * (time.perf_counter() - started)
        writer.close()

    started = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(clients)))
    return answers, times, len(texts) / (time.perf_counter() - started)


def speed(model: branchwise.Classifier, port: int, texts: list[str]) -> None:
    model.predict(texts[:64])
    started, expected = time.perf_counter(), model.predict(texts)
    offline, bare = len(texts) / (time.perf_counter() - started), []
    for text in texts[:300]:
        started = time.perf_counter()
        model.predict([text])
        bare.append(1000 * (time.perf_counter() - started))
    report(offline_rows_per_second=offline, bare_call_p50_ms=float(np.median(bare)))
    for clients, rows in ((1, 300), (32, len(texts))):
        answers, times, rate = asyncio.run(load(port, texts[:rows], clients))
        pairs = list(zip(answers, expected, strict=False))
        report(
            clients=clients,
            rows_per_second=rate,
            **{f"p{share}_ms": float(np.percentile(times, share)) for share in (50, 99)},
            other_text=sum(found["text"] != own.text for found, own in pairs),
            other_path=sum([one["path"] for one in found["predicted"]] != [list(own.path)] for found, own in pairs),
        )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("name", help="the data set")
    arguments.add_argument("model", type=Path, help="a single-path model")
    arguments.add_argument("--rows", type=int, default=3000)
    arguments.add_argument("--memory", action="store_true", help="watch memory over 100,000 requests instead")
    given = arguments.parse_args()
    texts = read(given.data / given.name / "test.csv").texts
    command = [sys.executable, "-m", "branchwise", "serve", given.model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(int(line.rpartition(":")[2]) for line in server.stderr if line.startswith("Serving"))
            if not given.memory:
                speed(branchwise.load(given.model), port, texts[: given.rows])
            for sent in range(10_000, 100_001, 10_000) if given.memory else ():
                asyncio.run(load(port, [f"{texts[row % len(texts)]} {sent + row}" for row in range(10_000)], 32))
                report(requests=sent, mib=psutil.Process(server.pid).memory_info().rss / 2**20)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
