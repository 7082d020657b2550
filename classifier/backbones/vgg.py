"""VGG16's convolutions, filled from timm's ImageNet checkpoint."""

import keras
from keras import layers

from classifier.backbones.checkpoint import Checkpoint, normalising
from classifier.backbones.presets import VGG16

CONVOLUTIONS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))


def vgg_parts() -> tuple[keras.Model, keras.Model]:
    """The first four blocks, which take RGB pixels from 0 to 255, and the last. Both frozen."""
    checkpoint, parts = Checkpoint(VGG16), list[keras.Model]()
    for blocks in (CONVOLUTIONS[:-1], CONVOLUTIONS[-1:]):
        side = VGG16.picture_side
        start = keras.Input(parts[0].output_shape[1:] if parts else (side, side, 3))
        maps = start if parts else normalising()(start)
        for block in blocks:
            for number in block:
                kernel = checkpoint.kernel(f"features.{number}")
                layer = layers.Conv2D(kernel.shape[-1], 3, padding="same", activation="relu")
                maps = layer(maps)
                layer.set_weights([kernel, checkpoint.read(f"features.{number}.bias")])
            maps = layers.MaxPooling2D()(maps)
        parts.append(keras.Model(start, maps))
        parts[-1].trainable = False
    return parts[0], parts[1]
