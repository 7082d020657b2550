"""Fits the corrections that ship for `view` and `situation`, on model-labelled frames.

python -m benchmarks.fit_facets DATA_FOLDER

It prints their cross-validation. benchmarks.facets scores them on other footage.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.search_quality import rows_of
from classifier.backbones import devices
from classifier.backbones.encoder import shared_encoder
from classifier.media.samples import frame_at, sample_file, shrunk
from classifier.recipes import presets
from classifier.recipes.descriptions import Descriptions, build_head
from classifier.recipes.head import OTHER
from classifier.recipes.settings import QuickSettings
from classifier.recipes.training import TrainingSet

SETTINGS = QuickSettings(epochs=40, flexibility=6)


def picture_of(data, row):
    with (data / row["file"]).open("rb") as file:
        return (
            shrunk(frame_at(file, float(row["time"])))
            if row["time"]
            else sample_file(file).pictures[0]
        )


def fit(slug, rows, embeddings):
    devices.configure_keras()
    from classifier.recipes.linear import fit_linear

    preset = presets.facets_preset()[slug]
    words = Descriptions.of_facet(preset)
    head, used = build_head(words, shared_encoder()), [n for n, r in enumerate(rows) if r[slug]]
    # "None" is fitted like a label, and then the others' corrections are made relative to it.
    answers = [*words.labels, "none"]
    classes = np.array([answers.index(rows[n][slug]) for n in used])
    families = np.unique([rows[n]["file"] for n in used], return_inverse=True)[1]
    odds, ones = head.odds(embeddings[used]), np.ones(len(used))
    odds = np.column_stack([odds[:, :OTHER], odds[:, OTHER:].sum(axis=1)])
    examples = AsTheyCome(head, embeddings[used], classes, ones, families, ones == 0, None)
    fitted = fit_linear(
        examples, embeddings[used], np.log(odds[:, examples.taught]), SETTINGS, None
    )
    right = fitted.second_opinions.argmax(axis=1) == examples.targets
    for least in (0.7, 0.75, 0.8, 0.85, 0.9):
        sure = fitted.second_opinions.max(axis=1) >= least
        print(f"{slug} at {least}: labels {sure.mean():.0%}, {right[sure].mean():.0%} rightly")
    corrections = np.vstack([fitted.weights, fitted.biases]).T
    by_answer = dict(zip((answers[n] for n in examples.taught), corrections, strict=True))
    unseen = np.zeros(corrections.shape[1])
    relative = {
        name: (by_answer.get(name, unseen) - by_answer.get("none", unseen)).astype("f2")
        for name in words.labels
    }
    np.savez(Path(presets.__file__).with_name("fitted") / preset["fitted"], **relative)
    opinions = fitted.second_opinions
    return [(answers[examples.taught[each.argmax()]], each.max()) for each in opinions]


class AsTheyCome(TrainingSet):
    """Keeps the labels' frequencies, since a rare label given too readily is a wrong answer."""

    taught_labels = property(lambda self: tuple(map(str, self.taught)))

    def balanced_weights(self):
        return self.shares.astype(np.float32)


if __name__ == "__main__":
    frames = rows_of(Path(__file__).with_name("frames_to_fit.csv"))
    vectors = shared_encoder().pictures([picture_of(Path(sys.argv[1]), row) for row in frames])
    for facet in ("view", "situation"):
        fit(facet, frames, vectors)
