"""Fits what ships for sound: both recipes' models, the hit network and the excitement network.

python -m benchmarks.fit_sound DATA_FOLDER

It uses every recording. benchmarks.sound scores the same fits with some held out.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks.mixes import SECOND, Mixes, broadcasts, load
from classifier.analysis.sound.excitement import excitement_of
from classifier.analysis.sound.features import in_seconds, is_audible, summaries
from classifier.analysis.sound.frames import RATE, frames_of
from classifier.analysis.sound.hits import described_onsets
from classifier.recipes import listeners, presets, sound_hmm, sound_svm
from classifier.recipes.settings import HmmSettings, SvmSettings
from tests.rallies import RALLIES

LABELS = sound_svm.ORDER


def fit_listeners(seconds, names):
    return {
        "sound-svm": sound_svm.fit(SvmSettings(), {}, seconds, names),
        "sound-hmm": sound_hmm.fit(HmmSettings(), {}, seconds, names),
    }


def with_real_broadcasts(clips, network, seconds, names):
    """Acted speech is not commentary. A first fit finds the speech in real broadcasts, and their
    published labels say whether it is excited. The rest of a highlight's peak is its crowd."""
    first = sound_svm.fit(SvmSettings(), {}, seconds, names)
    more, labels = [], []
    for clip in clips:
        sound = frames_of(clip.samples)
        for real in (in_seconds(sound), in_seconds(sound[RATE // 2 :])):
            speech = first.probabilities(real)[:, [LABELS.index(each) for each in LABELS[3:]]].sum(
                axis=1
            )
            is_peak = excitement_of(real, network) > 0.7
            found = {"calm_commentary": speech > 0.6}
            if clip.label == "highlight":
                found = {
                    "excited_commentary": is_peak & (speech > 0.4),
                    "cheering": is_peak & (speech < 0.1),
                }
            for label, rows in found.items():
                more += [*real[rows & is_audible(real)]]
                labels += [label] * (len(more) - len(labels))
    return np.concatenate([seconds, more]), names + labels


def with_real_rallies(data, seconds, names):
    """Shoes on a court are much like clapping, and only these recordings have many."""
    more, labels = [], []
    for name, (strokes, _) in RALLIES.items():
        sound = frames_of(load(data / f"clips/tennis_broadcast/{name}.mp4"))
        for first in range(0, round(strokes[-1] * RATE) - RATE, RATE // 6):
            more.append(sound[first : first + RATE])
            struck = any(first <= time * RATE < first + RATE - 2 for time in strokes)
            labels.append("hit" if struck else "background")
    return np.concatenate([seconds, more]), names + labels


def fit_hits(mixes, count=4000):
    values, targets, length = [], [], 6 * SECOND
    kinds = ["highlight", "non_highlight", "court"] * 2 + ["bed", "crowd", *LABELS[:2], *LABELS[3:]]
    for kind in np.resize(kinds, count):
        under = mixes.bed(length)
        if kind != "bed":
            made = {"crowd": mixes.crowd, "court": mixes.court}
            over = made[kind](length) if kind in made else mixes.stretch(kind, length)
            under = under + mixes.gain(5, 30) * over
        mixed, times = mixes.with_hits(under, *((8, 30) if kind == "bed" else (3, 20)))
        for onsets, described, _ in described_onsets(frames_of(mixed)):
            after = onsets[:, None] / RATE - np.array([-9, *times])
            is_hit = (np.abs(after) < 0.035).any(axis=1)
            values.append(described)
            targets.append(is_hit)
    return fit_network(np.concatenate(values), np.concatenate(targets), None, 128, 0.01, 15)


def fit_excitement(seconds, exciting, clips):
    """From real broadcasts, and from the labelled mixes, which count as much."""
    real = [in_seconds(frames_of(clip.samples)) for clip in clips]
    highlights = np.repeat([clip.label == "highlight" for clip in clips], [*map(len, real)])
    audible = is_audible(np.concatenate(real))
    real, highlights = np.concatenate(real)[audible], highlights[audible]
    weights = [np.ones(len(real)), np.full(len(seconds), len(real) / len(seconds))]
    weights = np.concatenate(weights)
    targets = np.concatenate([highlights, exciting])
    values = summaries(np.concatenate([real, seconds]))
    return fit_network(values, targets, weights / weights.mean(), 64, 0.3, 60)


def fit_network(values, targets, weights, units, penalty, epochs):
    mean, spread = values.mean(axis=0), values.std(axis=0) + 1e-3
    network = MLPClassifier((units,), alpha=penalty, max_iter=epochs, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((values - mean) / spread, targets, weights)
    (hidden, output), (hidden_biases, output_bias) = network.coefs_, network.intercepts_
    return {
        "hidden": hidden / spread[:, None],
        "hidden_biases": hidden_biases - (mean / spread) @ hidden,
        "output": output[:, 0],
        "output_bias": output_bias[0],
    }


if __name__ == "__main__":
    data, fitted = Path(sys.argv[1]), Path(presets.__file__).with_name("fitted")
    everything = Mixes(data, {0, 1, 2}, seed=0, varied=True)
    excitement = fit_excitement(*everything.moods(), broadcasts(data))
    labelled = with_real_rallies(data, *everything.seconds(LABELS, 1200))
    for recipe, listener in fit_listeners(
        *with_real_broadcasts(broadcasts(data), excitement, *labelled)
    ).items():
        if recipe == "sound-svm":
            vars(listener)["support"] = listener.support.astype("f2")
        (fitted / f"{recipe}-1.npz").write_bytes(listeners.to_bytes(listener))
    np.savez(fitted / "excitement-1", **excitement)
    np.savez(fitted / "hits-1", **fit_hits(everything))
