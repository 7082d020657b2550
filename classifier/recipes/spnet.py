"""After SPNet (Khan and Shao, 2022): a 3D ResNet and Inception V3, under a sequence model."""

import keras
import numpy as np
from keras import layers, ops

from classifier.arrays import Floats, Integers, batches_of
from classifier.backbones.inception import inception
from classifier.backbones.precision import mixed_precision
from classifier.backbones.presets import INCEPTION_V3
from classifier.backbones.resnet import resnet_stages
from classifier.recipes import features
from classifier.recipes.fitting import Fitting, Phase
from classifier.recipes.inputs import SPNET_FRAMES, spnet_frames
from classifier.recipes.quick import with_network
from classifier.recipes.settings import SpnetSettings
from classifier.recipes.training import Monitor, Trained, TrainingSet

SMALL_SIDE = 128
STEPS = SPNET_FRAMES // 2


def train(examples: TrainingSet, settings: SpnetSettings, monitor: Monitor) -> Trained:
    monitor.progress(0, "Loading ResNet50 and Inception V3")
    rows, phases = examples.labelled, [Phase("Sequence", settings.epochs, settings.learning_rate)]
    fitting = Fitting(examples, settings, monitor, phases, settings.cost(len(rows)))
    with mixed_precision() as is_mixed:
        frozen = _frozen_part()

    def run(batch: Integers) -> list[Floats]:
        clips = np.concatenate([spnet_frames(settings, examples.picture_of(n)) for n in batch])
        copies = [clips, clips[..., ::-1, :]][: 1 + settings.flip]
        return [np.stack([frozen.predict_on_batch(each) for each in copies])]

    shapes = [(1 + settings.flip, len(rows), *frozen.output_shape[1:])]
    (steps,) = features.cached(run, batches_of(rows, 2), shapes, monitor.folder, fitting.preparing)
    above = [
        features.standardising(steps[0]),
        layers.Dropout(settings.dropout),
        layers.Dense(2 * settings.units, "relu"),
        layers.Bidirectional(layers.GRU(settings.units, unroll=True)),
        layers.Dropout(settings.dropout),
        layers.Dense(len(examples.taught), "softmax"),
    ]
    head = keras.Sequential([keras.Input(steps.shape[2:]), *above], name="sequence")
    fitting.train(0, head, head.weights, steps)
    fitting.load_best(head.weights)
    parts = [keras.Input(frozen.input_shape[1:]), _frozen_part() if is_mixed else frozen, head]
    return with_network(examples, keras.Sequential(parts), monitor)


def _frozen_part() -> keras.Model:
    """A clip to a short sequence. Each step has the 3D network's features and Inception's."""
    picture = (INCEPTION_V3.picture_side, INCEPTION_V3.picture_side, 3)
    small = (SPNET_FRAMES, SMALL_SIDE, SMALL_SIDE, 3)
    clip = keras.Input((SPNET_FRAMES, *picture))
    resized = layers.Resizing(SMALL_SIDE, SMALL_SIDE)(ops.reshape(clip, (-1, *picture)))
    maps = ops.reshape(resized, (-1, *small))
    for stage in resnet_stages(small):
        maps = stage(maps)
    action = layers.AveragePooling1D(2)(ops.mean(maps, axis=(2, 3)))
    scene = inception()(ops.reshape(clip[:, 1::2], (-1, *picture)))
    both = [action, ops.reshape(scene, (-1, STEPS, scene.shape[-1]))]
    # Or the network with the larger values would drown the other.
    scaled = [layers.UnitNormalization()(each) for each in both]
    return keras.Model(clip, layers.Rescaling(32)(layers.Concatenate()(scaled)), name="frozen")
