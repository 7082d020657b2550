"""Joins what several threads ask of a network into full batches."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from classifier.arrays import Floats


class Batcher:
    """Nobody waits for a batch to fill: a run takes whatever came in during the one before."""

    def __init__(self, run: Callable[[Floats], Floats], most: int) -> None:
        self._run, self._most = run, most
        self._waiting: deque[tuple[Floats, Future[Floats]]] = deque()
        self._turn = threading.Lock()

    def __call__(self, inputs: Floats) -> Floats:
        answer: Future[Floats] = Future()
        self._waiting.append((inputs, answer))
        while not answer.done():
            with self._turn:
                if not answer.done():
                    self._run_the_oldest()
        return answer.result()

    def _run_the_oldest(self) -> None:
        taken = [self._waiting.popleft()]
        room = self._most - len(taken[0][0])
        while self._waiting and (room := room - len(self._waiting[0][0])) >= 0:
            taken.append(self._waiting.popleft())
        try:
            outputs = self._run(np.concatenate([inputs for inputs, _ in taken]))
        except BaseException as error:
            for _, answer in taken:
                answer.set_exception(error)
        else:
            for inputs, answer in taken:
                own, outputs = np.split(outputs, [len(inputs)])
                answer.set_result(own)
