"""The tennis paper's continuous HMMs: one a label, started by k-means and fitted by Baum-Welch.

A shipped label without examples keeps its shipped HMM.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import cast

import numpy as np
from hmmlearn.hmm import GMMHMM

from classifier.analysis.sound.features import sequences
from classifier.analysis.sound.frames import RATE, Frames
from classifier.arrays import Floats
from classifier.recipes.listeners import HmmBank, shipped
from classifier.recipes.settings import HmmSettings
from classifier.recipes.sound_training import SoundSet, TrainedListener, train_in_folds
from classifier.recipes.training import Monitor

STATES, MIXTURES = 4, 6
MOST_SECONDS_A_LABEL = 400
LEAST_VARIANCE = 0.02


def train(examples: SoundSet, settings: HmmSettings, monitor: Monitor) -> TrainedListener:
    return train_in_folds(partial(fit, settings, examples.shipped_as), examples, monitor)


def fit(
    settings: HmmSettings,
    shipped_as: Mapping[str, str],
    seconds: Frames,
    names: Sequence[str],
    tick: Callable[[], None] = lambda: None,
) -> HmmBank:
    observed, random = sequences(seconds).astype(float), np.random.default_rng(0)
    spread = observed.std(axis=(0, 1)) + 1e-3
    models: dict[str, Sequence[Floats]] = {}
    if shipped_as:
        base = cast(HmmBank, shipped("sound-hmm"))
        parts = zip(
            base.starts, base.transitions, base.mixtures, base.means, base.variances, strict=True
        )
        known = dict(zip(base.labels, parts, strict=True))
        models = {label: known[name] for name, label in shipped_as.items()}
    for label in sorted({*names}):
        tick()
        rows = random.permutation(np.flatnonzero(np.array(names) == label))[:MOST_SECONDS_A_LABEL]
        # The noise keeps a mixture from shrinking onto frames that are all the same.
        noise = random.normal(0, np.sqrt(LEAST_VARIANCE), observed[rows].shape)
        hmm = _baum_welch(observed[rows] / spread + noise, settings.rounds)
        variances = np.maximum(np.nan_to_num(hmm.covars_), LEAST_VARIANCE) * spread**2
        models[label] = hmm.startprob_, hmm.transmat_, hmm.weights_, hmm.means_ * spread, variances
    arrays = (
        np.nan_to_num(np.array(each, np.float32)) for each in zip(*models.values(), strict=True)
    )
    return HmmBank(tuple(models), *arrays)


def _baum_welch(observed: Floats, rounds: int) -> GMMHMM:
    priors = {"startprob_prior": 2, "transmat_prior": 2, "weights_prior": 2, "means_weight": 0.01}
    hmm = GMMHMM(
        STATES, MIXTURES, n_iter=rounds, tol=-np.inf, random_state=0, covars_prior=0,
        covars_weight=0.5, **priors,
    )  # fmt: skip
    return hmm.fit(observed.reshape(-1, observed.shape[2]), [RATE] * len(observed))
