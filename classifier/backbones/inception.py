"""Inception V3, filled from timm's ImageNet checkpoint."""

from collections.abc import Sequence

import keras
from keras import layers

from classifier.backbones.checkpoint import Checkpoint, Tensor
from classifier.backbones.presets import INCEPTION_V3

# A block is its branches side by side. A branch is steps, of which the last may fork with "|".
# "/2" halves the size. Kernel sizes come with the weights.
_POOL = "average branch_pool"
_A = ["branch1x1", "branch5x5_1 branch5x5_2", "branch3x3dbl_1 branch3x3dbl_2 branch3x3dbl_3", _POOL]
_B = ["branch3x3/2", "branch3x3dbl_1 branch3x3dbl_2 branch3x3dbl_3/2", "max"]
_C = [
    "branch1x1",
    "branch7x7_1 branch7x7_2 branch7x7_3",
    "branch7x7dbl_1 branch7x7dbl_2 branch7x7dbl_3 branch7x7dbl_4 branch7x7dbl_5",
    _POOL,
]
_D = [
    "branch3x3_1 branch3x3_2/2",
    "branch7x7x3_1 branch7x7x3_2 branch7x7x3_3 branch7x7x3_4/2",
    "max",
]
_E = [
    "branch1x1",
    "branch3x3_1 branch3x3_2a|branch3x3_2b",
    "branch3x3dbl_1 branch3x3dbl_2 branch3x3dbl_3a|branch3x3dbl_3b",
    _POOL,
]
BLOCKS = {
    "5b": _A, "5c": _A, "5d": _A, "6a": _B, "6b": _C, "6c": _C, "6d": _C, "6e": _C, "7a": _D,
    "7b": _E, "7c": _E,
}  # fmt: skip
STEM = "Conv2d_1a_3x3/2 Conv2d_2a_3x3/1 Conv2d_2b_3x3 max Conv2d_3b_1x1 Conv2d_4a_3x3/1 max"


def inception() -> keras.Model:
    """RGB pixels from 0 to 255 to pooled features. Frozen."""
    checkpoint = Checkpoint(INCEPTION_V3, epsilon=1e-3)

    def step(maps: Tensor, prefix: str, word: str) -> Tensor:
        if word == "max":
            return layers.MaxPooling2D(3, 2)(maps)
        if word == "average":  # The original counts the padding.
            return layers.AveragePooling2D(3, 1)(layers.ZeroPadding2D(1)(maps))
        name, _, stride = word.partition("/")
        names = f"{prefix}{name}.conv", f"{prefix}{name}.bn"
        padding = "valid" if stride else "same"
        return layers.ReLU()(checkpoint.convolve(maps, names, int(stride or 1), padding))

    def branch(maps: Tensor, prefix: str, steps: str) -> Sequence[Tensor]:
        *trunk, last = steps.split()
        for word in trunk:
            maps = step(maps, prefix, word)
        return [step(maps, prefix, word) for word in last.split("|")]

    pixels = keras.Input((INCEPTION_V3.picture_side, INCEPTION_V3.picture_side, 3))
    (maps,) = branch(layers.Rescaling(1 / 127.5, offset=-1)(pixels), "", STEM)
    for name, block in BLOCKS.items():
        ends = [end for steps in block for end in branch(maps, f"Mixed_{name}.", steps)]
        maps = layers.Concatenate()(ends)
    model = keras.Model(pixels, layers.GlobalAveragePooling2D()(maps), name="inception")
    model.trainable = False
    return model
