"""Lets threads that each hold one picture share a pass of the network."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from typing import Any


class Batcher:
    """One pass runs at a time. The callers who arrive meanwhile make up the next, so nobody waits for a full batch."""

    def __init__(self, run: Callable[[Sequence[Any]], Sequence[Any]], most: int) -> None:
        self._run, self._most = run, most
        self._waiting: dict[Future[Any], tuple[Hashable, Any]] = {}
        self._list, self._turn = threading.Lock(), threading.Lock()

    def __call__(self, inputs: Any, kind: Hashable) -> Any:
        """The outputs for these inputs. Only inputs of one `kind` share a pass, and they share its failure too."""
        own: Future[Any] = Future()
        with self._list:
            self._waiting[own] = kind, inputs
        with self._turn:
            if not own.done():
                with self._list:
                    alike = [other for other, (its, _) in self._waiting.items() if its == kind and other is not own]
                    batch = {answer: self._waiting.pop(answer)[1] for answer in [own, *alike][: self._most]}
                self._answer(batch)
        return own.result()

    def _answer(self, batch: dict[Future[Any], Any]) -> None:
        try:
            answers = list(zip(batch, self._run(list(batch.values())), strict=True))
        except BaseException as error:
            for answer in batch:
                answer.set_exception(error)
        else:
            for answer, outputs in answers:
                answer.set_result(outputs)
