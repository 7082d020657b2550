"""Makes Keras layers from the weights of timm's ImageNet networks."""

from typing import Any

import keras
import numpy as np
from keras import layers

from classifier.arrays import Floats
from classifier.backbones.presets import Preset
from classifier.backbones.siglip import checkpoint_reader
from classifier.backbones.store import download

Tensor = Any
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def normalising() -> keras.Layer:
    """For RGB pixels from 0 to 255."""
    variance = [(255 * each) ** 2 for each in DEVIATION]
    return layers.Normalization(mean=[255 * each for each in MEAN], variance=variance)


class Checkpoint:
    def __init__(self, preset: Preset, epsilon: float = 1e-5) -> None:
        self.read = checkpoint_reader(download(preset, "model.safetensors"))
        self._epsilon = epsilon

    def kernel(self, name: str) -> Floats:
        return self.read(f"{name}.weight").transpose(2, 3, 1, 0)

    def convolve(
        self, maps: Tensor, names: tuple[str, str], stride: int, padding: str, frames: int = 1
    ) -> Tensor:
        """A convolution and its batch normalisation. On a clip, the kernel is spread over time."""
        kernel, strides, kind = self.kernel(names[0]), (stride, stride), layers.Conv2D
        if len(maps.shape) == 5:
            kernel = np.stack([kernel / frames] * frames)
            strides, kind = (1, *strides), layers.Conv3D  # type: ignore[assignment]
        *size, _, filters = kernel.shape
        first = kind(filters, size, strides, padding, use_bias=False, kernel_initializer="zeros")
        second = layers.BatchNormalization(epsilon=self._epsilon)
        maps = second(first(maps))
        first.set_weights([kernel])
        parts = ("weight", "bias", "running_mean", "running_var")
        second.set_weights([self.read(f"{names[1]}.{part}") for part in parts])
        return maps
