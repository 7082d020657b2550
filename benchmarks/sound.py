"""Scores the sound models, each fitted without the recordings that it is scored on.

python -m benchmarks.sound DATA_FOLDER
"""

import sys
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.fit_sound import (
    LABELS,
    fit_excitement,
    fit_hits,
    fit_listeners,
    with_real_broadcasts,
)
from benchmarks.mixes import EXCITING, SECOND, Mixes, broadcasts, load, recordings, rms
from classifier.analysis.curves import Curves
from classifier.analysis.highlights.choosing import choose
from classifier.analysis.highlights.evidence import Evidence, Taste
from classifier.analysis.sound.excitement import excitement_of
from classifier.analysis.sound.features import in_seconds, loudness_of
from classifier.analysis.sound.frames import frames_of
from classifier.analysis.sound.hits import find_hits
from classifier.analysis.sound.model import SoundModel


def as_model(listener):
    return SoundModel(listener.labels, listener, {name: name for name in listener.labels}, "hit")


def score_listeners(data, listeners, held_out):
    seconds, truth = held_out.seconds(LABELS, 400)
    files = [each for each in recordings(data) if each.fold == 0]
    mixed = [
        frames_of(
            each.samples
            + held_out.bed(len(each.samples)) * rms(each.samples) / held_out.gain(5, 25)
        )
        for each in files
    ]
    for recipe, listener in listeners.items():
        labels = np.array(listener.labels)
        by_second = labels[listener.probabilities(seconds).argmax(axis=1)]
        by_file = labels[as_model(listener).opinions_of(mixed).argmax(axis=1)]
        for unit, right, given in (
            ("seconds", truth, by_second),
            ("recordings", [each.label for each in files], by_file),
        ):
            scores = f1_score(right, given, labels=LABELS, average=None)
            print(f"{recipe}, {len(right)} {unit}: macro F1 {scores.mean():.3f}", scores.round(2))


def check_on_real_sound(data, model):
    """Seconds of each label, in sound that nothing was fitted on."""
    rallies = [("rallies", load(path)) for path in data.glob("clips/tennis_broadcast/*")]
    tallies = defaultdict(Counter)
    for kind, samples in [
        *rallies,
        *((c.label, c.samples) for c in broadcasts(data) if not c.fold),
    ]:
        for span in model.answer(frames_of(samples), [], 0.6).spans:
            tallies[kind][span.label + "?" * span.suggested] += round(span.end - span.start)
    for kind, tally in tallies.items():
        print(f"Real {kind}: {dict(tally)}")


def built_match(mixes, kind, planted, ground):
    """Ten minutes of real dull sound at one level. A highlight is 0 to 8 dB above it.

    It is one passage over and over, or a patchwork of passages from different broadcasts.
    """
    parts, passage = [], mixes.stretch("non_highlight", 10 * SECOND)
    for start in range(0, 600, 10):
        part = np.roll(passage, mixes.random.integers(len(passage))) * mixes.gain(-2, 2)
        if ground == "patchwork":
            part = mixes.stretch("non_highlight", 10 * SECOND)
        if start in planted and kind == "real":
            part = mixes.stretch("highlight", 10 * SECOND) * mixes.gain(0, 8)
        elif start in planted:
            cheer = sum(mixes.stretch(each, 10 * SECOND) for each in EXCITING)
            part = part / 2 + cheer / rms(cheer) * mixes.gain(0, 8)
        parts.append(part * 0.02)
    return frames_of(np.concatenate(parts))


def score_highlights(held_out, network):
    """Eight highlights in each match, and a reel twice their length. One counts if half is in."""
    for ground, kind in product(("passage", "patchwork"), ("real", "made")):
        shown, errors = [], []
        for _ in range(10):
            planted = 10 * np.sort(held_out.random.choice(range(2, 58, 3), 8, replace=False))
            seconds = in_seconds(built_match(held_out, kind, planted, ground))
            curves = Curves(
                excitement_of(seconds, network).tolist(), loudness_of(seconds).tolist(), []
            )
            picks = choose([Evidence(0, 600, curves, [], [])], Taste(160))
            for at in planted:
                shown.append(
                    sum(max(0, min(p.end, at + 10) - max(p.start, at)) for p in picks) >= 5
                )
            errors.append(sum(p.end - p.start for p in picks) / 160 - 1)
        print(
            f"Planted {kind} in a {ground}: {sum(shown)} of {len(shown)};",
            f"lengths {min(errors):+.1%} to {max(errors):+.1%}",
        )


def matched(found, truth, within=0.05):
    return sum(any(abs(time - other) <= within for other in found) for time in truth)


def score_hits(network, model, held_out, decibels):
    right = given = planted = 0
    for kind in ["highlight", "non_highlight"] * 60:
        mixed, times = held_out.with_hits(held_out.stretch(kind, 9 * SECOND), *decibels)
        sound = frames_of(mixed)
        spans = model.answer(sound, find_hits(sound, network), 0.6).spans
        found = [span.start for span in spans if span.label == "hit"]
        right, given, planted = (
            right + matched(found, times),
            given + len(found),
            planted + len(times),
        )
    print(
        f"{planted} at {decibels} dB: recall {right / planted:.1%}, precision {right / given:.1%}"
    )


def score_excitement(data):
    clips, scores = broadcasts(data), {}
    for fold in range(3):
        moods = Mixes(data, {0, 1, 2} - {fold}, seed=0, varied=True).moods()
        network = fit_excitement(*moods, [clip for clip in clips if clip.fold != fold])
        for place, clip in enumerate(clips):
            if clip.fold == fold:
                scores[place] = excitement_of(in_seconds(frames_of(clip.samples)), network).mean()
    truth = [clip.label == "highlight" for clip in clips]
    ours = roc_auc_score(truth, [scores[place] for place in range(len(clips))])
    loudness = roc_auc_score(truth, [rms(clip.samples) for clip in clips])
    print(f"Excitement, {len(clips)} clips: AUC {ours:.3f}; by loudness {loudness:.3f}")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    fitting, held_out = Mixes(data, {1, 2}, seed=0, varied=True), Mixes(data, {0}, seed=1)
    labelled = fitting.seconds(LABELS, 1200)
    seen = [clip for clip in broadcasts(data) if clip.fold]
    network = fit_excitement(*fitting.moods(), seen)
    listeners = fit_listeners(*with_real_broadcasts(seen, network, *labelled))
    check_on_real_sound(data, as_model(listeners["sound-svm"]))
    score_highlights(held_out, network)
    score_listeners(data, listeners, held_out)
    score_excitement(data)
    network = fit_hits(fitting)
    for decibels in ((0, 6), (6, 12), (12, 18)):
        score_hits(network, as_model(listeners["sound-svm"]), held_out, decibels)
