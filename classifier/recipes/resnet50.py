"""ResNet50 with a new head, after Ranjan and others (2025), then optional gradual unfreezing."""

import keras
from keras import layers

from classifier.arrays import Floats
from classifier.backbones.precision import mixed_precision
from classifier.backbones.resnet import resnet_stages, unfreeze
from classifier.recipes import features, quick
from classifier.recipes.fitting import Fitting, Phase
from classifier.recipes.settings import ResNetSettings
from classifier.recipes.training import Monitor, Trained, TrainingSet


def train(examples: TrainingSet, settings: ResNetSettings, monitor: Monitor) -> Trained:
    monitor.progress(0, "Loading ResNet50")
    phases = [Phase("Head", settings.epochs, settings.learning_rate)] + [
        Phase(name, settings.fine_tune_epochs, settings.fine_tune_rate)
        for name in ("Last stage", "Last two stages")[: settings.unfrozen_stages]
    ]
    fitting = Fitting(examples, settings, monitor, phases, settings.cost(len(examples.labelled)))
    with mixed_precision():
        stages = resnet_stages()
        pooled, *maps = features.picture_features(
            _frozen_part(stages, settings.unfrozen_stages),
            examples,
            views=settings.views,
            augmented_copies=settings.augmented_copies,
            flip=settings.flip,
            folder=monitor.folder,
            progress=fitting.preparing,
        )
        head = _head(settings, pooled[0], len(examples.taught))
        fitting.train(0, head, _variables(head, []), pooled, settings.views)
        for count in range(1, len(phases)):
            unfreeze(stages[-count])
            top = [*stages[-settings.unfrozen_stages :], _pooling(), head]
            model = keras.Sequential([keras.Input(maps[0].shape[2:]), *top])
            fitting.train(count, model, _variables(head, stages[-count:]), maps[0], settings.views)

    # Built again, so that it is saved in float32 whatever it was trained in.
    stages, head = resnet_stages(), _head(settings, pooled[0], len(examples.taught))
    fitting.load_best(_variables(head, stages))
    network = keras.Sequential([keras.Input(stages[0].input_shape[1:]), *stages, _pooling(), head])
    return quick.with_network(examples, network, monitor)


def _frozen_part(stages: list[keras.Model], unfrozen: int) -> keras.Model:
    """Gives the pooled features, and what goes into the first stage that will be unfrozen."""
    maps = [keras.Input(stages[0].input_shape[1:])]
    for stage in stages:
        maps.append(stage(maps[-1]))
    return keras.Model(maps[0], [_pooling()(maps[-1]), *[maps[-1 - unfrozen]] * bool(unfrozen)])


def _pooling() -> keras.Model:
    return keras.Sequential([layers.AveragePooling2D(7), layers.Flatten()], name="pooling")


def _head(settings: ResNetSettings, pooled: Floats, labels: int) -> keras.Model:
    first = [features.standardising(pooled), layers.Dropout(settings.dropout)]
    steps = [
        *(first if settings.standardise else []),
        layers.Dense(settings.hidden_units, "relu"),
        layers.Dropout(settings.dropout),
        layers.Dense(labels, "softmax", dtype="float32"),
    ]
    return keras.Sequential([keras.Input(pooled.shape[1:]), *steps], name="head")


def _variables(head: keras.Model, stages: list[keras.Model]) -> list[keras.Variable]:
    """In the order in which training reaches them."""
    return [variable for part in (head, *stages[::-1]) for variable in part.weights]
