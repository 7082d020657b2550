"""The tennis paper's tree of SVMs: silence, cheering and rally, then each further label.

The shipped tree's support vectors join the examples, so what it knew keeps working.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import cast

import numpy as np

from classifier.analysis.sound.features import summaries
from classifier.analysis.sound.frames import Frames
from classifier.recipes.listeners import SvmTree, shipped
from classifier.recipes.settings import SvmSettings
from classifier.recipes.sound_training import SoundSet, TrainedListener, train_in_folds
from classifier.recipes.svm import fit_machines, scale_for
from classifier.recipes.training import Monitor

ORDER = ("background", "cheering", "hit", "excited_commentary", "calm_commentary")
NARROWNESS = 0.7
EXAMPLES_COUNT_MORE = 3


def train(examples: SoundSet, settings: SvmSettings, monitor: Monitor) -> TrainedListener:
    return train_in_folds(partial(fit, settings, examples.shipped_as), examples, monitor)


def fit(
    settings: SvmSettings,
    shipped_as: Mapping[str, str],
    seconds: Frames,
    names: Sequence[str],
    tick: Callable[[], None] = lambda: None,
) -> SvmTree:
    known = [shipped_as.get(name, name) for name in ORDER if name in shipped_as or name in names]
    # A label of the user's own is asked about first, or a shipped one would take its sounds.
    labels = tuple(dict.fromkeys([*sorted({*names} - {*known}), *known]))
    values, classes = summaries(seconds), np.array([labels.index(name) for name in names])
    counts = np.bincount(classes)
    weights, scale = (counts[counts > 0].mean() / counts[classes]), scale_for(values, NARROWNESS)
    if shipped_as:
        base = cast(SvmTree, shipped("sound-svm"))
        columns = [labels.index(shipped_as[n]) if n in shipped_as else -1 for n in base.labels]
        anchors = np.array(columns)[base.support_classes]
        values = np.concatenate([values, base.support[anchors >= 0]])
        classes, scale = np.concatenate([classes, anchors[anchors >= 0]]), base.scale
        weights = np.concatenate([weights * EXAMPLES_COUNT_MORE, np.ones((anchors >= 0).sum())])
    questions = [(yes, range(yes + 1, len(labels))) for yes in range(len(labels) - 1)]
    machines = fit_machines(values, classes, settings.flexibility * weights, questions, scale, tick)
    return SvmTree(**vars(machines), labels=labels)
