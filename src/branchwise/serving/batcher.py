"""The bounded queue through which concurrent requests become batches."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from branchwise.decisions.answers import Answer
from branchwise.decisions.replies import PredictOptions

_QUEUED_TEXTS, _QUEUED_CHARACTERS = 4096, 32 << 20
_BATCH_TEXTS = 256

Answering = Callable[[Sequence[str], PredictOptions], list[Answer]]


class Overloaded(Exception):
    pass


@dataclass(frozen=True)
class _Waiting:
    texts: Sequence[str]
    options: PredictOptions
    answers: asyncio.Future[list[Answer]]


class Batcher:
    """Whatever arrives while the model works is its next batch, so a lone request never waits for company."""

    def __init__(self, answering: Answering) -> None:
        self._answering, self._queue = answering, deque[_Waiting]()
        self._thread = ThreadPoolExecutor(1)
        self._working: asyncio.Task[None] | None = None
        self.texts = self._characters = 0  # accepted, and not yet answered

    def require_room(self, texts: int = 1, characters: int = 0) -> None:
        if self.texts + texts > _QUEUED_TEXTS or self._characters + characters > _QUEUED_CHARACTERS:
            raise Overloaded

    async def answers(self, texts: Sequence[str], options: PredictOptions) -> list[Answer]:
        if not texts:
            return []
        self.require_room(len(texts), characters := sum(map(len, texts)))
        self.texts += len(texts)
        self._characters += characters
        self._queue.append(waiting := _Waiting(texts, options, asyncio.get_running_loop().create_future()))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        try:
            return await waiting.answers
        finally:
            self.texts -= len(texts)
            self._characters -= characters

    async def _work(self) -> None:
        while self._queue:
            by_options, size = dict[PredictOptions, list[_Waiting]](), 0
            while self._queue and (not size or size + len(self._queue[0].texts) <= _BATCH_TEXTS):
                waiting = self._queue.popleft()
                by_options.setdefault(waiting.options, []).append(waiting)
                size += len(waiting.texts)
            for batch in by_options.values():
                await self._answer(batch)

    async def _answer(self, batch: list[_Waiting]) -> None:
        """When a batch fails, each of its requests is tried alone."""
        texts, loop = [text for waiting in batch for text in waiting.texts], asyncio.get_running_loop()
        try:
            answers = iter(await loop.run_in_executor(self._thread, self._answering, texts, batch[0].options))
        except Exception as error:
            for waiting in batch:
                if len(batch) > 1:
                    await self._answer([waiting])
                elif not waiting.answers.done():
                    waiting.answers.set_exception(error)
            return
        for waiting in batch:
            request_answers = [next(answers) for _ in waiting.texts]
            if not waiting.answers.done():
                waiting.answers.set_result(request_answers)
