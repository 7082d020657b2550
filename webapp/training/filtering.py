"""Leaves a run's unusual examples out of its training. It deletes nothing."""

from collections.abc import Callable, Sequence

import numpy as np

from classifier.arrays import softmax
from classifier.recipes import similarity
from classifier.recipes.head import Head
from webapp.labelling.frames import Frames
from webapp.training import snapshot


def left_out(
    fitted: Sequence[snapshot.Fitted],
    frames: Frames,
    described: Head,
    reading: str,
    progress: Callable[[float], None],
) -> list[int]:
    """A clip is judged by its middle frame. Examples for choosing an epoch all stay."""
    examples = snapshot.training_set(fitted, frames, described)
    rows = (frames.firsts + frames.counts // 2)[~examples.for_tuning[frames.firsts]]
    windows = np.empty(
        (len(rows), (similarity.SIDE // similarity.WINDOW) ** 2, similarity.WINDOW**2), "f4"
    )
    for place, row in enumerate(rows.tolist()):
        progress(place / len(rows))
        windows[place] = similarity.windows_of(frames.picture(row))
    classes, embeddings = examples.classes[rows], examples.embeddings[rows]
    # By likeness to each label's mean, since descriptions may not tell these labels apart.
    centres = np.zeros((len(described.labels), embeddings.shape[1]), np.float32)
    for column in examples.taught:
        centres[column] = examples.embeddings[examples.classes == column].mean(axis=0)
    scores = softmax(50 * embeddings @ centres.T)
    families = examples.families[rows]
    found = similarity.unusual(windows, classes, families, scores, reading, lambda: progress(1))
    return [int(pk) for pk in np.repeat(frames.ids, frames.counts)[rows[found]]]
