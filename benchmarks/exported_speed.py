"""A DB-BHCN model and its exports, beside the transformers pipeline on the same encoder."""

import sys
import tempfile
import time
from pathlib import Path
from subprocess import check_call

import numpy as np
from measuring import parser, read, report
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

import branchwise


def pipeline_speed(model: branchwise.Classifier, texts: list[str]) -> float:
    """Its head is untrained, which changes no time."""
    settings = model.manifest["members"][0]["settings"]
    network = AutoModelForSequenceClassification.from_pretrained(settings["encoder"], num_labels=len(model.taxonomy))
    classify = pipeline("text-classification", network, tokenizer=AutoTokenizer.from_pretrained(settings["encoder"]))
    options = {"batch_size": 32, "truncation": True, "max_length": settings["max_len"]}
    classify(texts[:32], **options)
    started = time.perf_counter()
    classify(texts, **options)
    return len(texts) / (time.perf_counter() - started)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("name", help="the data set")
    arguments.add_argument("model", type=Path, help="trained on it with --model bhcn")
    arguments.add_argument("--timed-rows", type=int, default=1024, help="for the pipeline, and ONNX without int8")
    given = arguments.parse_args()
    test, original = read(given.data / given.name / "test.csv"), branchwise.load(given.model)
    sample = test.texts[:: max(1, len(test.texts) // given.timed_rows)]
    baseline, expected = pipeline_speed(original, sample), None
    report(model="pipeline", rows_per_second=baseline)
    with tempfile.TemporaryDirectory() as scratch:
        for name, options in {"torch": None, "onnx": [], "int8": ["--int8"]}.items():
            folder = given.model if options is None else Path(scratch, name)
            if options is not None:
                check_call([sys.executable, "-m", "branchwise", "export", given.model, "-o", folder, *options])
            model = branchwise.load(folder)
            probabilities = model.predict_proba(sample[:256])
            expected = probabilities if expected is None else expected
            texts, started = sample if name == "onnx" else test.texts, time.perf_counter()
            answers = model.predict(texts)
            speed = len(texts) / (time.perf_counter() - started)
            figures = {"rows_per_second": speed, "times_the_pipeline": speed / baseline}
            if texts is test.texts:
                right = [" > ".join(one.path) == label for one, label in zip(answers, test.labels, strict=True)]
                figures["path_accuracy"] = 100 * sum(right) / len(right)
            report(model=name, **figures, largest_gap=f"{np.abs(probabilities - expected).max():.1e}")


if __name__ == "__main__":
    main()
