"""What Prometheus reads: latency, statuses, and the confidences, in which drift shows."""

import time
from collections.abc import Callable, Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from branchwise.decisions.answers import Answer

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_CONFIDENCES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)


class Metrics:
    def __init__(self, queued_texts: Callable[[], int]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "branchwise_requests", "Requests, by HTTP status.", ["route", "code"], registry=registry
        )
        self.seconds = Histogram(
            "branchwise_request_seconds", "Latency.", ["route"], buckets=_SECONDS, registry=registry
        )
        self._answers = Counter("branchwise_answers", "Answers, by status.", ["status"], registry=registry)
        self._confidence = Histogram(
            "branchwise_confidence", "Of each answer.", buckets=_CONFIDENCES, registry=registry
        )
        self._batches = Counter("branchwise_batches", "Calls of the model.", registry=registry)
        Gauge("branchwise_queued_texts", "Accepted, and not yet answered.", registry=registry).set_function(
            queued_texts
        )

    def count_batch(self, answers: Iterable[tuple[Answer, Answer]]) -> None:
        """Each as it was given, and in full. An answer that was held back still shows its low confidence."""
        self._batches.inc()
        for given, full in answers:
            self._answers.labels(given.status).inc()
            if given.status != "empty":
                self._confidence.observe(full.predicted[0].confidence if full.predicted else 0)


class Timed:
    """Middleware. A label is always a route's own path, never what a client wrote."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self.metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self.metrics.requests.labels(route, message["status"]).inc()
                self.metrics.seconds.labels(route).observe(time.perf_counter() - started)
            await send(message)

        await self.app(scope, receive, noting)
