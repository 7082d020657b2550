"""How often the built-in sport model is right on whole clips, with every label in play.

python -m benchmarks.sports DATA_FOLDER
"""

import sys
from collections import Counter
from pathlib import Path

from classifier.analysis.glance import glance
from classifier.analysis.pipeline import analyse
from classifier.analysis.segments import Question
from classifier.backbones.encoder import shared_encoder
from classifier.recipes.descriptions import Descriptions, build_head
from classifier.recipes.model import Model


def outcome(truth, answer):
    return "right" if answer == truth else "no sport" if answer is None else "wrong sport"


def verdicts(paths):
    """Each clip with its first verdict and its final one."""
    encoder = shared_encoder()
    model = Model(build_head(Descriptions.of_sports(), encoder))
    for path in sorted(paths):
        with path.open("rb") as file:
            analysis = analyse(file, encoder)
            yield (
                path,
                glance(file, analysis.info, encoder, model).verdict,
                analysis.answer(Question(model, names_the_video=True), file),
            )


def report(data, folder):
    first_outcomes, outcomes = Counter(), Counter()
    for path, first, final in verdicts(Path(data, "clips", folder).rglob("*.mp4")):
        truth = path.parent.name if folder == "sports" else None
        first_outcomes[outcome(truth, first.label)] += 1
        outcomes[outcome(truth, final.label)] += 1
        if final.label != truth:
            print(f"  {path.parent.name}/{path.name}: {final.label} ({final.confidence:.2f})")
    print(f"{folder}: {dict(outcomes)}; first verdict: {dict(first_outcomes)}")


if __name__ == "__main__":
    for name in ("sports", "not_sport"):
        report(sys.argv[1], name)
