"""SigLIP 2's two towers as Keras models, filled from the published checkpoint."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers, ops
from safetensors import safe_open

from classifier.arrays import Floats
from classifier.backbones.presets import SiglipPreset

Tensor = Any
TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"
EPSILON = 1e-6


def checkpoint_reader(path: Path) -> Callable[[str], Floats]:
    read: Callable[[str], Floats] = safe_open(path, framework="numpy").get_tensor
    return read


@keras.saving.register_keras_serializable(package="sideline")
class AddLearned(layers.Layer):  # type: ignore[misc]
    """Adds one learned vector to each position."""

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.table = self.add_weight(shape=input_shape[1:], initializer="zeros")

    def call(self, tokens: Tensor) -> Tensor:
        return tokens + self.table


class Affine(NamedTuple):
    weight: Floats
    """Outputs x inputs."""
    bias: Floats

    @classmethod
    def linear(cls, weight: Floats) -> "Affine":
        return cls(weight, np.zeros(len(weight), np.float32))

    def then(self, later: "Affine") -> "Affine":
        return Affine(later.weight @ self.weight, later.weight @ self.bias + later.bias)


def _rotation(size: int) -> Floats:
    return np.linalg.qr(np.random.default_rng(0).normal(size=(size, size))).Q.astype(np.float32)


class _Tower:
    """Applies layers to symbolic tensors, giving each the weights stored under its name.

    Between blocks, the tokens are kept centred and rotated, and each block's weights undo that.
    The result is the same, but no channel towers over the rest, so eight bits can hold them.
    """

    def __init__(self, preset: SiglipPreset, checkpoint: Path, prefix: str) -> None:
        self.preset = preset
        self.block_inputs: list[Tensor] = []
        read = checkpoint_reader(checkpoint)
        self.weight: Callable[[str], Floats] = lambda name: read(f"{prefix}.{name}")
        self._rotation = _rotation(preset.width)
        self._rotate = Affine.linear((self._rotation - self._rotation.mean(axis=0)).T)

    def apply(self, layer: layers.Layer, tokens: Tensor, *weights: Floats) -> Tensor:
        result = layer(tokens)
        layer.set_weights(weights)
        return result

    def stored(self, name: str) -> Affine:
        return Affine(self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))

    def dense(self, tokens: Tensor, affine: Affine, name: str | None = None) -> Tensor:
        layer = layers.Dense(len(affine.bias), kernel_initializer="zeros", name=name)
        return self.apply(layer, tokens, affine.weight.T, affine.bias)

    def scaled(self, tokens: Tensor) -> Tensor:
        """The first half of a layer norm. `rest_of_norm` joins the weights that come after it."""
        return layers.RMSNormalization(epsilon=EPSILON)(tokens)

    def rest_of_norm(self, name: str) -> Affine:
        gain, bias = self.stored(name)
        return Affine(gain[:, None] * self._rotation, bias)

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        heads, width = self.preset.heads, self.preset.width

        def by_head(tokens: Tensor) -> Tensor:
            split = ops.reshape(tokens, (-1, tokens.shape[1], heads, width // heads))
            return ops.transpose(split, (0, 2, 1, 3))

        scores = ops.matmul(by_head(query), ops.transpose(by_head(key), (0, 1, 3, 2)))
        mixed = ops.matmul(ops.softmax(scores * (width // heads) ** -0.5), by_head(value))
        return ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (-1, query.shape[1], width))

    def encode(self, tokens: Tensor) -> Tensor:
        """What it gives is `scaled` for the last norm."""
        positions = self.weight("embeddings.position_embedding.weight")
        tokens = self.dense(self.apply(AddLearned(), tokens, positions), self._rotate)
        for index in range(self.preset.depth):
            tokens = self._block(tokens, index)
        return self.scaled(tokens)

    def _block(self, tokens: Tensor, index: int) -> Tensor:
        block, heads = f"encoder.layers.{index}", self.preset.heads
        norm1, norm2 = (self.rest_of_norm(f"{block}.layer_norm{n}") for n in (1, 2))
        query, key, value, out = (
            self.stored(f"{block}.self_attn.{x}_proj") for x in ("q", "k", "v", "out")
        )
        # Each head's values are rotated too.
        by_head = np.kron(np.eye(heads, dtype=np.float32), _rotation(self.preset.width // heads))
        value, out = value.then(Affine.linear(by_head.T)), Affine.linear(by_head).then(out)

        def dense(tokens: Tensor, affine: Affine, part: str) -> Tensor:
            return self.dense(tokens, affine, f"block{index}_{part}")

        self.block_inputs.append(scaled := self.scaled(tokens))
        parts = {"query": query, "key": key, "value": value}
        mixed = self.attend(*(dense(scaled, norm1.then(parts[part]), part) for part in parts))
        tokens = tokens + dense(mixed, out.then(self._rotate), "out")
        widen, narrow = (self.stored(f"{block}.mlp.fc{n}") for n in (1, 2))
        hidden = _gelu(dense(self.scaled(tokens), norm2.then(widen), "widen"))
        narrowed = dense(hidden, narrow.then(self._rotate), "narrow")
        return layers.Add(name=f"block{index}_sum")([tokens, narrowed])

    def pool(self, scaled: Tensor) -> Tensor:
        """Attends to all patches from one learned probe."""
        weights = np.split(self.weight("head.attention.in_proj_weight"), 3)
        biases = np.split(self.weight("head.attention.in_proj_bias"), 3)
        query, key, value = map(Affine, weights, biases)
        probe = self.apply(AddLearned(), scaled[:, :1] * 0.0, self.weight("head.probe")[0])
        norm = self.rest_of_norm("post_layernorm")
        patches = (self.dense(scaled, norm.then(each)) for each in (key, value))
        mixed = self.attend(self.dense(probe, query), *patches)
        pooled = self.dense(mixed, self.stored("head.attention.out_proj"))
        last_norm = layers.LayerNormalization(epsilon=EPSILON)
        normed = self.apply(last_norm, pooled, *self.stored("head.layernorm"))
        hidden = _gelu(self.dense(normed, self.stored("head.mlp.fc1")))
        return (pooled + self.dense(hidden, self.stored("head.mlp.fc2")))[:, 0]


def _gelu(tokens: Tensor) -> Tensor:
    return ops.gelu(tokens, approximate=True)


def picture_tower(preset: SiglipPreset, checkpoint: Path) -> keras.Model:
    """RGB pixels from 0 to 255, at the preset's size, to an embedding and the mean patch."""
    tower = _Tower(preset, checkpoint, "vision_model")
    pixels = keras.Input((preset.picture_side, preset.picture_side, 3), name="pixels")
    patches = tower.apply(
        layers.Conv2D(preset.width, preset.patch_side, strides=preset.patch_side),
        layers.Rescaling(1 / 127.5, offset=-1)(pixels),
        tower.weight("embeddings.patch_embedding.weight").transpose(2, 3, 1, 0),
        tower.weight("embeddings.patch_embedding.bias"),
    )
    patch_count = (preset.picture_side // preset.patch_side) ** 2
    scaled = tower.encode(ops.reshape(patches, (-1, patch_count, preset.width)))
    # Two thirds of the way up, patches still hold details that the embedding has dropped.
    index = 2 * preset.depth // 3
    norm = tower.rest_of_norm(f"encoder.layers.{index}.layer_norm1")
    mean_patch = tower.dense(ops.mean(tower.block_inputs[index], axis=1), norm)
    return keras.Model(pixels, ops.stack([tower.pool(scaled), mean_patch], axis=1))


def text_tower(preset: SiglipPreset, checkpoint: Path) -> keras.Model:
    """Rows of the token table to an embedding. The table is large, so it is mapped, not loaded."""
    tower = _Tower(preset, checkpoint, "text_model")
    rows = keras.Input((preset.text_length, preset.width), name="token_rows")
    head = tower.rest_of_norm("final_layer_norm").then(tower.stored("head"))
    return keras.Model(rows, tower.dense(tower.encode(rows)[:, -1], head))
