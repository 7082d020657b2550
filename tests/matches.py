"""Matches built from parts, so that what happens in them is known."""

import itertools
from functools import cache

import cv2
import numpy as np
from scipy import signal
from scipy.io import wavfile

from classifier.analysis.tennis.court import CORNERS, MARKINGS, project
from classifier.media.listening import read_sound
from tests.footage import ffmpeg, real, scene, write_video

RATE = 16_000
SIZE = (640, 360)
CAMERA = cv2.getPerspectiveTransform(
    CORNERS.astype("f4"), np.array([(222, 82), (418, 82), (110, 285), (530, 285)], "f4")
)


@cache
def recording(name):
    with real(f"sound/{name}.opus").open("rb") as file:
        samples = read_sound(file, RATE)
    samples = signal.sosfilt(signal.butter(4, 80, "high", fs=RATE, output="sos"), samples)
    return samples / samples.std()


def soundtrack(seconds, hits=(), cheers=(), talk=(), shouts=()):
    """Real recordings at these times, over rain. The others are spans."""
    samples = np.resize(recording("background/rain_3-132852-A"), round(seconds * RATE)) * 0.004
    hit = recording("ball_hit/p2_rb_1_c_salve1segment0")
    hit = hit[np.abs(hit).argmax() - 80 :][: RATE // 3] / np.abs(hit).max()
    for time in hits:
        samples[round(time * RATE) - 80 :][: len(hit)] += 0.5 * hit
    for spans, name, level in (
        (cheers, "cheering/cheer_cheer2", 0.08),
        (talk, "calm_speech/08b01Na", 0.04),
        (shouts, "excited_speech/08b01Wa", 0.08),
    ):
        for start, end in spans:
            part = samples[round(start * RATE) : round(end * RATE)]
            part += level * np.resize(recording(name), len(part))
    return samples.astype(np.float32)


def with_sound(path, pictures, samples, *options, rate=25):
    silent, wav = path.with_suffix(".silent.mp4"), path.with_suffix(".wav")
    write_video(silent, pictures, rate=rate)
    wavfile.write(wav, RATE, samples)
    ffmpeg("-i", silent, "-i", wav, "-c:v", "copy", *options, path)
    return path


def court_view(seconds, near, far, rate=25):
    """`near` and `far` are lists of (time, x, y). A ball kid crosses behind the net all along."""
    court = np.full((SIZE[1], SIZE[0], 3), (60, 110, 80), np.uint8)
    cv2.fillPoly(court, [project(CAMERA, CORNERS[[0, 1, 3, 2]]).astype(int)], (50, 80, 150))
    for ends in (project(CAMERA, MARKINGS) * 16).astype(int).tolist():
        cv2.line(court, *ends, (240, 240, 240), 1, cv2.LINE_AA, 4)
    for time in np.arange(round(seconds * rate)) / rate:
        picture, kid = court.copy(), (7.5 - 2 * abs(np.sin(time)), -1.2)
        for place, ink in (
            (kid, (200, 30, 30)),
            (place_at(far, time), (250, 220, 60)),
            (place_at(near, time), (250, 250, 250)),
        ):
            (x, y), (beside, _) = project(CAMERA, np.array([place, (place[0] + 1, place[1])]))
            metre = (beside - x) * (0.7 if place is kid else 1)
            corners = np.array([(x - 0.28 * metre, y - 1.7 * metre), (x + 0.28 * metre, y)])
            cv2.rectangle(picture, *corners.round().astype(int).tolist(), ink, -1)
        yield picture


def place_at(path, time):
    times, *axes = zip(*path, strict=True)
    return tuple(float(np.interp(time, times, axis)) for axis in axes)


def side_to_side(seconds, y):
    return [(time, 3 * (-1) ** n, y) for n, time in enumerate(np.arange(0, seconds + 2, 2))]


SERVING = [(0, 1, 12), (2, 1, 12), (2.8, 0.5, 10.5), (9, 0.5, 10.5)]
WAITING = [(0, -3, -12.5), (2.2, -3, -12.5), (3, -4, -12.5), (9, -4, -12.5)]
POINTS = {
    "baseline_rally": (
        10,
        side_to_side(10, 12.5),
        side_to_side(10, -12.5),
        [1.5, 2.8, 4.1, 5.4, 6.7, 8],
    ),
    "net_approach": (
        8,
        [(0, 2, 12), (2, -1, 12), (4.5, 0, 3), (8, 2, 3)],
        side_to_side(8, -12.5),
        [1.5, 2.8, 4.1, 5.2],
    ),
    "ace": (4, SERVING, WAITING, [2]),
    "fault": (4, SERVING, WAITING, [2]),
}


def tennis_match(path, *points, sound=True):
    """Each point is followed by four seconds of another shot. Gives when each one starts."""
    pictures, hits, cheers, starts = [], [], [], [0]
    for number, name in enumerate(points):
        seconds, near, far, strokes = POINTS[name]
        pictures += [court_view(seconds, near, far), scene(number, 100, SIZE)]
        hits += [starts[-1] + time for time in strokes]
        cheers += [(hits[-1] + 1, hits[-1] + 4.5)] * (name != "fault")
        starts.append(starts[-1] + seconds + 4)
    frames = itertools.chain(*pictures)
    with_sound(path, frames, soundtrack(starts[-1], hits, cheers)) if sound else write_video(
        path, frames
    )
    return starts


def wipe(before, after, frames=20):
    """A logo that sweeps across, with the cut behind it."""
    height, width = before.shape[:2]
    logo = np.full_like(before, (20, 40, 170))
    cv2.circle(logo, (width // 2, height // 2), height // 3, (250, 200, 0), -1)
    cv2.putText(
        logo, "TV", (width // 2 - height // 5, height * 3 // 5), 0, height / 100, (0, 0, 0), 5
    )
    for shift in np.linspace(-width, width, frames + 2)[1:-1].astype(int):
        picture = (before if shift < 0 else after).copy()
        picture[:, max(0, shift) : width + min(0, shift)] = logo[
            :, max(0, -shift) : width - max(0, shift)
        ]
        yield picture


def with_replay(live, shown_again, following, slowed=1, wipes=True):
    """Gives the frames, and the replay's first frame and end."""
    again = [frame for frame in shown_again for _ in range(slowed)]
    if wipes:
        again = [*wipe(live[-1], again[0]), *again, *wipe(again[-1], following[0])]
    return [*live, *again, *following], (len(live), len(live) + len(again))
