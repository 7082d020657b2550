"""Runs a network's frozen part once over each picture's views and augmented copies."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import keras
import numpy as np
from keras import layers

from classifier.arrays import Floats, Integers, batches_of, views_of
from classifier.recipes.training import TrainingSet

BATCH_SIZE = 16
Progress = Callable[[float, float], None]
"""Gets the share done and the seconds left."""


def augmentation(*, flip: bool, seed: int) -> keras.Model:
    steps = [
        layers.RandomRotation(20 / 360, seed=seed, dtype="float32"),
        layers.RandomTranslation(0.1, 0.1, seed=seed + 1, dtype="float32"),
        layers.RandomZoom((-0.3, 0.1), seed=seed + 2, dtype="float32"),
    ]
    flips = [layers.RandomFlip("horizontal", seed=seed + 3, dtype="float32")] if flip else []
    return keras.Sequential([*steps, *flips])


def picture_features(
    frozen: keras.Model,
    examples: TrainingSet,
    *,
    views: int,
    augmented_copies: int,
    flip: bool,
    folder: Path,
    progress: Progress,
) -> list[Floats]:
    """For each output, copies x labelled rows. The plain views come first."""
    augment, side = augmentation(flip=flip, seed=0), frozen.input_shape[1]

    def run(rows: Integers) -> list[Floats]:
        pictures = map(examples.picture_of, rows.tolist())
        plain = np.stack([views_of(each, side, views) for each in pictures], axis=1)
        changed = [augment(plain[n % views], training=True) for n in range(augmented_copies)]
        outputs = [keras.tree.flatten(frozen.predict_on_batch(each)) for each in [*plain, *changed]]
        return [np.stack(copies) for copies in zip(*outputs, strict=True)]

    size = (views + augmented_copies, len(examples.labelled))
    shapes = [(*size, *output.shape[1:]) for output in frozen.outputs]
    return cached(run, batches_of(examples.labelled, BATCH_SIZE), shapes, folder, progress)


def cached(
    run: Callable[[Integers], list[Floats]],
    batches: Sequence[Integers],
    shapes: Sequence[tuple[int, ...]],
    folder: Path,
    progress: Progress,
) -> list[Floats]:
    """Arrays on disk, filled along their second axis. It carries on from what `folder` holds."""
    starts = np.cumsum([0, *map(len, batches)])
    folder.mkdir(exist_ok=True)
    marker = folder / "batches-done"
    # One byte a batch, since an append can't be half done.
    done = marker.stat().st_size if marker.exists() else 0
    arrays: list[Floats] = [
        np.lib.format.open_memmap(folder / f"{n}.npy", "r+" if done else "w+", np.float16, shape)
        for n, shape in enumerate(shapes)
    ]
    began = time.monotonic()
    for index in range(done, len(batches)):
        pace = (time.monotonic() - began) / max(1, index - done)
        progress(index / len(batches), pace * (len(batches) - index))
        for array, output in zip(arrays, run(batches[index]), strict=True):
            array[:, starts[index] : starts[index + 1]] = output
        with marker.open("ab") as file:
            file.write(b".")
    return arrays


def standardising(values: Floats) -> keras.Layer:
    """Brings features to one scale, without blowing up those that hardly vary."""
    sample = values[:: len(values) // 4000 + 1].astype(np.float32).reshape(-1, values.shape[-1])
    variance = sample.var(axis=0)
    floor = variance.mean() + 1e-8
    return layers.Normalization(
        mean=sample.mean(axis=0).tolist(), variance=(variance + floor).tolist()
    )
