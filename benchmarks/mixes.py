"""Labelled sound for fitting and scoring: each class's recordings, over real match ambience.

Recordings are dealt into three folds by speaker, session or source, and so is the ambience.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft, signal

from classifier.analysis.sound.features import VOICED
from classifier.analysis.sound.frames import (
    HOP,
    SAMPLE_RATE,
    VOICING,
    decibels,
    frames_of,
    total_level,
)
from classifier.media.listening import read_sound

SECOND = SAMPLE_RATE
SILENT = 1e-4
"""Some files hold only the codec's noise."""
EXCITING = ("cheering", "excited_commentary")
SPEAKERS = {
    "11": 0,
    "13": 0,
    "15": 0,
    "16": 0,
    "03": 1,
    "08": 1,
    "14": 1,
    "09": 2,
    "10": 2,
    "12": 2,
}
CHEERS = {
    "clapping_room_clap_small": 0, "clapping_freesound_file5": 0, "cheer": 0,
    "clapping_room_clap_large": 1, "crowd": 1, "clapping_freesound_file2": 2, "applause": 2,
}  # fmt: skip
# Model-labelled from spectrograms: when the ball is struck in each clip of actions/tennis.
STROKES = {
    "m002_p256": 0.415, "m007_p123": 0.505, "m010_p169": 0.495, "m011_p015": 0.5,
    "m016_p199": 0.45, "m020_p197": 0.51, "m001_p032": 0.43, "m011_p013": 0.55,
    "m024_p164": 0.44, "m016_p016": 0.44, "m024_p178": 0.46,
}  # fmt: skip


@dataclass(frozen=True)
class Recording:
    label: str
    source: str
    fold: int
    samples: np.ndarray


def load(path):
    with path.open("rb") as file:
        return read_sound(file, SAMPLE_RATE)


def rms(samples):
    return np.sqrt(np.mean(samples**2)) + 1e-9


@cache
def recordings(data):
    """A hit is 0.6 s long, and struck 0.1 s in."""
    found = []
    for path in sorted(data.glob("sound/*/*.opus")):
        kind, name, samples = path.parent.name, path.stem, load(path)
        if kind.endswith("speech"):
            label = kind.replace("speech", "commentary")
            found.append(Recording(label, name[:2], SPEAKERS[name[:2]], samples))
        elif kind == "cheering":
            source = next(each for each in CHEERS if name.startswith(each))
            found.append(Recording(kind, source, CHEERS[source], samples))
        elif kind == "background":
            source, part = name.partition("-")[0].rsplit("_", 1)
            found.append(Recording(kind, source, {"1": 1, "2": 2, "3": 2}.get(part, 0), samples))
        elif kind == "ball_hit":
            # Wind on the microphone is stronger than some of the hits, and can't be heard.
            samples = signal.sosfilt(signal.butter(4, 80, "high", fs=SECOND, output="sos"), samples)
            struck = np.argmax(np.abs(samples) > 0.5 * np.abs(samples).max())
            found.append(Recording("hit", name[:2], int(name[1]) % 3, _around(samples, struck)))
    for path in sorted(data.glob("actions/tennis/*/*.mp4")):
        struck = round(STROKES[path.name[:9]] * SECOND)
        fold, samples = 1 + int(path.name[1:4]) % 2, load(path)
        found.append(Recording("hit", "tennis", fold, _around(samples, struck)))
        # Shoes, bounces and grunts, which are not hits.
        for part in (samples[: struck - SECOND // 50], samples[struck + SECOND // 8 :]):
            found.append(
                Recording("court", "tennis", fold, part * signal.windows.tukey(len(part), 0.1))
            )
    return found


def _around(samples, struck):
    return np.pad(samples, SECOND)[struck + 9 * SECOND // 10 :][
        : 6 * SECOND // 10
    ] * signal.windows.tukey(6 * SECOND // 10, 0.25)


@cache
def broadcasts(data):
    """Real commentary and crowd. Neighbouring files may share a source, so folds are runs."""
    found = []
    for label in ("highlight", "non_highlight"):
        for sport in ("athletics", "basketball"):
            paths = sorted(data.glob(f"sound/excitement/{label}/{sport}*"))
            found += [
                Recording(label, p.stem, 3 * n // len(paths), load(p)) for n, p in enumerate(paths)
            ]
    return found


@cache
def ambience(data):
    """Half seconds of dull passages in which nobody speaks and nothing happens."""
    found = []
    for each in (each for each in broadcasts(data) if each.label == "non_highlight"):
        if rms(each.samples) < SILENT:
            continue
        frames = frames_of(each.samples)
        for first in range(5, len(frames) - 30, 25):
            part = frames[first : first + 25]
            if (
                np.ptp(total_level(decibels(part))) < 7
                and np.median(part[:, VOICING]) < VOICED * 255
            ):
                found.append(
                    Recording(
                        "ambience", each.source, each.fold, each.samples[first * HOP :][: 25 * HOP]
                    )
                )
    return found


class Mixes:
    """`varied` also changes the speed, the tone and the room, for fitting."""

    def __init__(self, data, folds, seed, varied=False):
        self.random, self.varied, self.pool = np.random.default_rng(seed), varied, {}
        self._stands = []
        for each in (*recordings(data), *ambience(data), *broadcasts(data)):
            if each.fold in folds and rms(each.samples) > SILENT:
                self.pool.setdefault(each.label, {}).setdefault(each.source, []).append(
                    each.samples
                )

    def pick(self, label):
        """In fitting, a source with few files gets more than its share."""
        sources = list(self.pool[label].values())
        shares = np.array([*map(len, sources)]) ** (0.5 if self.varied else 1)
        files = sources[self.random.choice(len(sources), p=shares / shares.sum())]
        return self._one_of(files)

    def crowd(self, length):
        """The recordings are mostly of one person, so a stand full of them is made by layering."""
        if not self._stands or self.random.random() < 0.1:
            clapping, shouting = (
                sum(
                    self.gain(-10, 0)
                    * np.roll(self.stretch(label, 4 * SECOND), self.random.integers(4 * SECOND))
                    for _ in range(count)
                )
                for label, count in (
                    ("cheering", self.random.integers(4, 30)),
                    ("excited_commentary", 20),
                )
            )
            # Distance smears the voices into a roar.
            hall = self.random.normal(size=SECOND) * np.exp(-np.arange(SECOND) / SECOND * 4)
            roar = signal.fftconvolve(shouting, hall, "same")
            self._stands.append(clapping / rms(clapping) + self.gain(-20, 12) * roar / rms(roar))
        stand = np.roll(self._one_of(self._stands), self.random.integers(4 * SECOND))
        stand = self._toned(np.resize(stand, length))
        return stand / rms(stand)

    def bed(self, length):
        """Of one match, at a level of one."""
        pieces, bed = (
            self._one_of(list(self.pool["ambience"].values())),
            np.zeros(length + 2 * SECOND),
        )
        fade = np.sqrt(signal.windows.tukey(len(pieces[0]), 0.4))
        for first in range(0, length + SECOND, 4 * len(fade) // 5):
            piece = self._one_of(pieces)[:: self.random.choice([-1, 1])]
            bed[first : first + len(fade)] += piece / rms(piece) * fade
        bed = self._toned(bed[SECOND // 2 :][:length])
        return bed / rms(bed)

    def stretch(self, label, length=SECOND):
        """A part of a recording in which its sound is there, at a level of one."""
        samples, room = self.pick(label), length + length // 10
        samples = np.resize(samples, max(room, len(samples)))
        while True:
            part = samples[self.random.integers(len(samples) - room + 1) :][:room]
            if rms(part[:length]) > 0.6 * rms(samples):
                part = self._vary(part)[:length]
                return part / rms(part)

    def court(self, length):
        sounds = np.zeros(length + SECOND)
        for first in self.random.integers(length, size=3 * length // SECOND):
            part = self.pick("court")
            part = self._toned(signal.resample_poly(part, self.random.integers(8, 13), 10))
            sounds[first : first + len(part)] += part / rms(part) * self.gain(-8, 0)
        return sounds[:length] / rms(sounds)

    def hit(self):
        """Its first 50 ms have a level of one."""
        samples = self.pick("hit").copy()
        # A broadcast hears each hit through several microphones.
        for _ in range(self.random.integers(4) * self.varied):
            samples += np.roll(
                samples, self.random.integers(SECOND // 200, SECOND // 10)
            ) * self.gain(-22, -1)
        samples = self._vary(samples)
        samples /= rms(samples[SECOND // 10 :][: SECOND // 20])
        if self.varied and self.random.random() < 0.25:  # The player grunts.
            first, length = self.random.integers(SECOND // 20, SECOND // 6), 2 * SECOND // 5
            grunt = self.stretch("excited_commentary", length) * signal.windows.tukey(length, 0.4)
            samples[first : first + length] += grunt * self.gain(-16, -2)
        return samples

    def second(self, label):
        """From 5 to 25 dB over the ambience. Background is as often the ambience alone."""
        gain, bed = self.gain(5, 35 if self.varied else 25), self.bed(SECOND)
        if label == "hit":
            hit = np.pad(self.hit(), SECOND)
            first = SECOND + SECOND // 10 - self.random.integers(SECOND // 25, 9 * SECOND // 10)
            if self.varied and self.random.random() < 0.4:
                bed = bed + gain * self.gain(-12, -2) * self.court(SECOND)
            mixed = bed + 2 * gain * hit[first:][:SECOND]
        elif label == "background" and self.random.random() < (0.25 if self.varied else 0.5):
            mixed = bed
        elif label == "background" and self.varied and self.random.random() < 0.3:
            mixed = bed + self.gain(0, 20) * self.court(SECOND)
        elif label == "cheering" and self.varied and self.random.random() < 0.35:
            mixed = bed + gain * self.crowd(SECOND)
        elif label.endswith("commentary") and self.varied and self.random.random() < 0.3:
            under = self.crowd(SECOND) if self.random.random() < 0.5 else bed
            mixed = under + self.gain(-2, 10) * self.stretch(label)
        else:
            mixed = bed + gain * self.stretch(label)
        return mixed / rms(mixed) * 0.03

    def seconds(self, labels, each):
        names = np.repeat(labels, each)
        return np.array([frames_of(self.second(name)) for name in names]), names.tolist()

    def moods(self, count=7000):
        """Seconds of each class, half of them over a real dull passage, and which are exciting."""
        seconds, labels = (
            [],
            np.resize(
                [*EXCITING, *EXCITING, "hit", "background", "calm_commentary", "calm_commentary"],
                count,
            ),
        )
        for label in labels:
            mixed = self.second(label)
            if label in EXCITING and self.random.random() < 0.5:
                mixed = mixed + self.second(EXCITING[label == EXCITING[0]]) * self.gain(-8, 4)
            if self.random.random() < 0.5:
                mixed = mixed + self.stretch("non_highlight") * 0.03 * self.gain(
                    -15, -3 if label in EXCITING else 10
                )
            seconds.append(frames_of(mixed))
        return np.array(seconds), np.isin(labels, EXCITING)

    def with_hits(self, under, lowest, highest):
        """Gives the sound, and when the hits are. Their first 50 ms are this many dB over it."""
        mixed, times, time = under / rms(under), [], self.random.uniform(0.3, 1.5)
        while (time + 0.8) * SECOND < len(mixed):
            hit, first = self.hit(), round(time * SECOND) - SECOND // 10
            mixed[first : first + len(hit)] += self.gain(lowest, highest) * hit
            times.append(time)
            time += self.random.uniform(0.8, 2.5)
        return mixed * 0.01, times

    def gain(self, lowest, highest):
        return 10 ** (self.random.uniform(lowest, highest) / 20)

    def _one_of(self, choices):
        return choices[self.random.integers(len(choices))]

    def _vary(self, samples):
        if not self.varied:
            return samples
        is_hit = len(samples) < SECOND
        speed = self.random.uniform(0.7, 1.4) if is_hit else self.random.uniform(0.93, 1.07)
        pivot = SECOND // 10 * is_hit
        places = (
            np.arange(len(samples) if is_hit else len(samples) / speed) - pivot
        ) * speed + pivot
        samples = self._toned(np.interp(places, np.arange(len(samples)), samples, 0, 0))
        if self.random.random() < 0.5:
            tail = self.random.normal(size=SECOND // 2) * np.exp(
                -np.arange(SECOND // 2) / SECOND / self.random.uniform(0.03, 0.2)
            )
            room = tail / np.linalg.norm(tail) * self.gain(-20, 0)
            room[0] = 1
            room[self.random.integers(SECOND // 100, SECOND // 8)] += self.gain(-20, -3)
            samples = signal.fftconvolve(samples, room)[: len(samples)]
        return samples

    def _toned(self, samples):
        if not self.varied:
            return samples
        size = fft.next_fast_len(len(samples), real=True)
        spectrum = fft.rfft(samples, size)
        curve = np.interp(
            np.linspace(0, 1, len(spectrum)) ** 0.4,
            np.linspace(0, 1, 7),
            self.random.normal(0, 4, 7),
        )
        return fft.irfft(spectrum * 10 ** (curve / 20), size)[: len(samples)]
