"""What tells a view of the whole court from other shots, after the tennis paper."""

import cv2
import numpy as np

from classifier.analysis.tennis import lines
from classifier.arrays import Floats, Picture

SIZE = (400, 224)
SAME_COLOUR = 18
SLOPES = (0, 5, 25, 50, 80, 91)


def shot_features(picture: Picture) -> Floats:
    """The dominant colour's share, the white line pixels, and the Hough lines."""
    small = np.asarray(cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA), np.uint8)
    window = np.s_[SIZE[1] // 4 : -SIZE[1] // 6, SIZE[0] // 5 : -SIZE[0] // 5]
    colours = cv2.cvtColor(small, cv2.COLOR_RGB2LAB).astype(np.float32) * (0.5, 1, 1)
    dominant = np.median(colours[window], axis=(0, 1))
    is_ground = np.linalg.norm(colours - dominant, axis=2) < SAME_COLOUR
    on_ground = cv2.dilate(is_ground.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    mask = lines.line_pixels(lines.whiteness(small))
    segments = lines.segments_in(mask * on_ground)
    lengths, slopes = lines.lengths_of(segments) / SIZE[0], lines.slopes_of(segments)
    level, steep = segments[slopes < SLOPES[1]], segments[slopes > SLOPES[2]]
    # Sidelines lean toward the middle, from both sides.
    across, down = (segments[:, 1] - segments[:, 0]).T
    side = np.sign(segments[:, :, 0].mean(axis=1) - SIZE[0] / 2)
    inward = lengths * (slopes > SLOPES[2]) * (across * down * side > 0)
    values = [
        is_ground[window].mean(),
        is_ground.mean(),
        is_ground[: SIZE[1] // 8].mean(),
        np.abs(is_ground.astype(float) - is_ground[:, ::-1]).mean(),
        *(np.sqrt(each.mean()) for each in (mask, mask[window], (mask * on_ground)[window])),
        *np.sqrt(np.histogram(slopes, SLOPES, weights=lengths)[0]),
        *(len(lines.distinct_lines(each, SIZE[0], 6)) for each in (level, steep)),
        *(lines.lengths_of(each).max(initial=0) / SIZE[0] for each in (level, steep)),
        *np.sqrt(sorted(inward[side == each].sum() for each in (-1, 1))),
        np.ptp(level[..., 1]) / SIZE[1] if len(level) else 0,
        cv2.Canny(small[: SIZE[1] // 4], 100, 200).mean() / 255,
    ]
    return np.array(values, np.float32)
