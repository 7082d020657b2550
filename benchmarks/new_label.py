"""Teaches a sport from 10 photos, under a name that says nothing, with its own label taken away.

python -m benchmarks.new_label DATA_FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from classifier.backbones.encoder import shared_encoder
from classifier.media.samples import sample_file
from classifier.recipes.catalogue import QUICK
from classifier.recipes.descriptions import Descriptions, build_head
from classifier.recipes.model import Model
from classifier.recipes.training import TrainingSet

KNOWN_AS = {"formula1": "motor_sport", "motogp": "motorcycle_racing"}


def embed(paths):
    def picture(path):
        with path.open("rb") as file:
            return sample_file(file).pictures[0]

    return shared_encoder().pictures([picture(path) for path in paths])


def answers(model, embeddings):
    names = np.array([*model.labels, "none", "none"])
    return names[model.probabilities(embeddings, None).argmax(axis=1)]


if __name__ == "__main__":
    photos, sports = Path(sys.argv[1], "photos"), Descriptions.of_sports()
    paths = sorted(photos.glob("sports14/val/*/*"))
    others, truth = embed(paths), np.array([path.parent.name for path in paths])
    for folder in sorted(photos.glob("other_sports/*")):
        labels, new = dict(sports.labels), embed(sorted(folder.iterdir()))
        del labels[KNOWN_AS.get(folder.name, folder.name)]
        before = Model(build_head(replace(sports, labels=labels), shared_encoder()))
        head = build_head(replace(sports, labels=labels | {"new": ["Zorblat"]}), shared_encoder())
        examples = TrainingSet(
            head,
            new[:10],
            np.full(10, len(labels)),
            np.ones(10),
            np.arange(10),
            np.zeros(10, bool),
            None,
        )
        after = Model(head, QUICK.train(examples, QUICK.defaults, None).learned)
        cost = np.mean(answers(before, others) == truth) - np.mean(answers(after, others) == truth)
        found = np.sum(answers(after, new[10:]) == "new")
        print(f"{folder.name}: {found} of {len(new) - 10} found; costs {100 * cost:.2f} points")
