import cv2
import numpy as np
import pytest

from classifier.analysis.following import STROKES
from classifier.analysis.pipeline import analyse
from classifier.backbones.encoder import shared_encoder
from tests.footage import real, write_video


def swimmer(turns):
    """An arm that circles a drifting body, on rippling water, under a panning camera."""
    random = np.random.default_rng(0)
    water = cv2.resize(random.integers(60, 160, (24, 160, 3), np.uint8), (1200, 180))
    for index, turn in enumerate(turns):
        ripples = cv2.resize(random.integers(0, 20, (18, 32, 3), np.uint8), (320, 180))
        picture, x = water[:, index : index + 320] + ripples, 110 + index // 3
        hand = (round(x + 45 * np.cos(2 * np.pi * turn)), round(90 + 45 * np.sin(2 * np.pi * turn)))
        cv2.ellipse(picture, (x - 30, 90), (45, 12), 0, 0, 360, (200, 150, 120), -1)
        yield cv2.line(picture, (x, 90), hand, (240, 190, 160), 12)


@pytest.fixture(params=["swimming", None], ids=["in one pass", "decoded again"])
def rates_in(request):
    def rates_in(path):
        with path.open("rb") as file:
            analysis = analyse(file, shared_encoder(), expected_sport=lambda info: request.param)
            # Without a file, a second decoding would fail.
            found = analysis.follow(STROKES, None if request.param else file)
        return [each.per_minute for each in found]

    return rates_in


@pytest.mark.parametrize("per_minute", [28, 45, 70])
def test_a_steady_stroke_is_timed(per_minute, tmp_path, rates_in):
    path = write_video(tmp_path / "a.mp4", swimmer(np.arange(200) / 25 * per_minute / 60))

    assert rates_in(path) == [pytest.approx(per_minute, rel=0.04)]


@pytest.mark.parametrize("jitter", [0, 0.04])
def test_gliding_and_flailing_have_no_rate(jitter, tmp_path, rates_in):
    turns = np.cumsum(np.random.default_rng(1).normal(0, jitter, 200))

    assert rates_in(write_video(tmp_path / "a.mp4", swimmer(turns))) == []


def test_a_rally_has_no_rate(rates_in):
    assert rates_in(real("clips/badminton_rallies/00.mp4")) == []
