import numpy as np
import pytest

from classifier.recipes.similarity import similarities, unusual, windows_of
from tests.footage import scene


def noisy(seed, count):
    random, picture = np.random.default_rng(seed), next(scene(seed, 1))
    noise = random.integers(-25, 25, (count, *picture.shape))
    return [windows_of(np.clip(picture + each, 0, 255).astype(np.uint8)) for each in noise]


def test_it_is_ssims_formula():
    (a,), (b,) = noisy(1, 1), noisy(2, 1)
    by_window = [
        (2 * x.mean() * y.mean() + 1e-4) * (2 * np.cov(x, y, bias=True)[0, 1] + 9e-4)
        / (x.mean() ** 2 + y.mean() ** 2 + 1e-4) / (x.var() + y.var() + 9e-4)
        for x, y in zip(a, b, strict=True)
    ]  # fmt: skip

    assert similarities(a[None], np.array([a, b]))[0] == pytest.approx(
        [1, np.mean(by_window)], abs=1e-4
    )


@pytest.mark.parametrize(("reading", "expected"), [("within", [10, 11]), ("against", [11])])
def test_each_reading_finds_its_kind_of_stray(reading, expected):
    """The first label has one picture like nothing else, and one like the second label."""
    windows = np.array(noisy(1, 10) + noisy(3, 1) + noisy(2, 6))
    classes = np.array([0] * 12 + [1] * 5)

    found = unusual(windows, classes, np.arange(17), np.ones((17, 2)), reading, lambda: None)

    assert np.flatnonzero(found).tolist() == expected
