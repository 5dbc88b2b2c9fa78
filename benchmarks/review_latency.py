"""From a key press to the next row's frame in Chromium, with 100,000 rows, as many examples, and 10,000 nodes."""

import csv
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import parser, read, report
from playwright.sync_api import sync_playwright

import branchwise

ROWS, NODES, DECISIONS = 100_000, 10_000, 250
TIMED = """
window.times = [];
addEventListener("keydown", event => { window.pressed = event.timeStamp; }, true);
new MutationObserver(() => requestAnimationFrame(() => times.push(performance.now() - pressed)))
    .observe(document.getElementById("text"), {childList: true});
"""


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("name", nargs="?", default="jiomart", help="gives the texts; the labels are made up")
    given = arguments.parse_args()
    rng, texts = random.Random(0), read(given.data / given.name / "train.csv").texts
    labels = [f"group {leaf // 99} > item {leaf}" for leaf in range(NODES - 100)]
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"epochs": 1, "char_ngrams": False, "node_names": False}
        model = branchwise.train(rng.sample(texts, len(labels)), labels, model="linear", settings=settings)
        model.save(Path(scratch, "model"))
        for name, columns in {"rows.csv": 1, "examples.csv": 2}.items():
            rows = [("text", "label"), *((text, rng.choice(labels)) for text in rng.choices(texts, k=ROWS))]
            with Path(scratch, name).open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(row[:columns] for row in rows)
        command = [
            sys.executable,
            "-m",
            "branchwise",
            "review",
            "model",
            "rows.csv",
            "--examples=examples.csv",
            "--port=0",
        ]
        started = time.perf_counter()
        with (
            subprocess.Popen(command, cwd=scratch, stderr=subprocess.PIPE, text=True) as server,
            sync_playwright() as p,
        ):
            try:
                address = next(line.split()[-1] for line in server.stderr if "http://" in line)
                report(nodes=len(model.taxonomy), rows=ROWS, seconds_to_start=time.perf_counter() - started)
                page = p.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.goto(address)
                page.wait_for_selector("#choices li")
                page.evaluate(f"() => {{{TIMED}}}")
                for number in range(1, DECISIONS + 1):
                    page.keyboard.press("1")
                    while page.evaluate("() => times.length") < number:
                        time.sleep(0.03)
                times = page.evaluate("() => times")
            finally:
                server.terminate()
    report(**{f"p{share}_ms": float(np.percentile(times, share)) for share in (50, 99, 100)})


if __name__ == "__main__":
    main()
