"""Serves a trained classifier from its exported form, without TensorFlow."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from classifier.arrays import Floats, Picture
from classifier.backbones import runtime


class ServedNetwork:
    """Loads when it is first needed. `read` gives a file of the export by its name."""

    def __init__(
        self, read: Callable[[str], bytes], prepare: Callable[[Picture], Floats], *, exact: bool
    ) -> None:
        self._read, self._prepare, self._exact = read, prepare, exact
        self._lock = threading.Lock()

    def __call__(self, picture: Picture) -> Floats:
        batch = self._prepare(picture)
        with self._lock:
            return np.array(self._compiled(batch)[0].mean(axis=0))

    @cached_property
    def _compiled(self) -> Any:
        parts = self._read("network.xml"), self._read("network.bin")
        model = runtime.openvino().Core().read_model(*parts)
        return runtime.compile_for_cpu(model, exact=self._exact)
