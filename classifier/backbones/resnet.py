"""ResNet50 from Keras's own layers, filled from timm's ImageNet checkpoint."""

import keras
from keras import layers

from classifier.backbones.checkpoint import Checkpoint, Tensor, normalising
from classifier.backbones.presets import RESNET50

BLOCKS_A_STAGE = (3, 4, 6, 3)
PICTURE = (RESNET50.picture_side, RESNET50.picture_side, 3)


def resnet_stages(shape: tuple[int, ...] = PICTURE) -> list[keras.Model]:
    """Four frozen models to apply in turn. The first takes RGB pixels from 0 to 255.

    With a clip's shape it is inflated to 3D: each stage's second block spans three frames.
    """
    checkpoint, is_clip = Checkpoint(RESNET50), len(shape) == 4

    def pad(maps: Tensor, by: int) -> Tensor:
        return (layers.ZeroPadding3D((0, by, by)) if is_clip else layers.ZeroPadding2D(by))(maps)

    def stem(pixels: Tensor) -> Tensor:
        # Where there is a stride, "same" would pad one side only, unlike the original.
        maps = checkpoint.convolve(pad(normalising()(pixels), 3), ("conv1", "bn1"), 2, "valid")
        pool = layers.MaxPooling3D((1, 3, 3), (1, 2, 2)) if is_clip else layers.MaxPooling2D(3, 2)
        return pool(pad(layers.ReLU()(maps), 1))

    def block(maps: Tensor, stage: int, index: int) -> Tensor:
        name, stride = f"layer{stage}.{index}", 2 if index == 0 and stage > 1 else 1
        first, second, third = ((f"{name}.conv{n}", f"{name}.bn{n}") for n in (1, 2, 3))
        inner = layers.ReLU()(checkpoint.convolve(maps, first, 1, "same"))
        if stride > 1:
            inner = checkpoint.convolve(pad(inner, 1), second, stride, "valid")
        else:
            inner = checkpoint.convolve(inner, second, 1, "same", frames=3 if index == 1 else 1)
        inner = checkpoint.convolve(layers.ReLU()(inner), third, 1, "same")
        if index == 0:
            names = f"{name}.downsample.0", f"{name}.downsample.1"
            maps = checkpoint.convolve(maps, names, stride, "valid")
        return layers.ReLU()(layers.Add()([maps, inner]))

    stages = []
    for number, blocks in enumerate(BLOCKS_A_STAGE, 1):
        start = keras.Input(shape)
        maps = stem(start) if number == 1 else start
        for index in range(blocks):
            maps = block(maps, number, index)
        stages.append(keras.Model(start, maps, name=f"stage_{number}"))
        stages[-1].trainable, shape = False, maps.shape[1:]
    return stages


def unfreeze(stage: keras.Model) -> None:
    """Batch normalisation stays frozen: small batches would spoil its statistics."""
    stage.trainable = True
    for layer in stage.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.trainable = False
