"""Fits classifier/recipes/average_picture.npy: the mean embedding of sports photos and web video.

python -m benchmarks.average_picture DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np

from classifier.backbones.encoder import shared_encoder
from classifier.media.samples import sample_file


def middle_picture(path):
    with path.open("rb") as file:
        pictures = sample_file(file).pictures
    return pictures[len(pictures) // 2]


if __name__ == "__main__":
    data = Path(sys.argv[1])
    paths = (
        sorted(data.glob("photos/sports14/train/*/*"))[::8] + sorted(data.glob("search/*.mp4"))[::2]
    )
    mean = shared_encoder().pictures([middle_picture(path) for path in paths]).mean(axis=0)
    np.save(Path(__file__).parents[1] / "classifier/recipes/average_picture.npy", mean)
