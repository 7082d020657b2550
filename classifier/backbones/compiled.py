"""Serves the picture tower from Keras itself, which is how a GPU runs it."""

from typing import Any

import numpy as np

from classifier.arrays import Floats
from classifier.backbones import devices
from classifier.backbones.presets import SIGLIP2
from classifier.backbones.store import download

BATCH_SIZES = (8, 64)
"""A graph is compiled for each size, so batches are padded to one of these."""


class CompiledTower:
    def __init__(self) -> None:
        devices.configure_keras()
        from classifier.backbones import siglip
        from classifier.backbones.precision import mixed_precision

        with mixed_precision():
            self._model: Any = siglip.picture_tower(SIGLIP2, download(SIGLIP2, "model.safetensors"))
        self._model.compile(jit_compile=True)

    def __call__(self, batch: Floats) -> Floats:
        size = next(each for each in BATCH_SIZES if each >= len(batch))
        padded = np.concatenate([batch, np.zeros((size - len(batch), *batch.shape[1:]), "f4")])
        return np.asarray(self._model.predict_on_batch(padded)[: len(batch)])
