"""The recipe that needs no examples: it matches pictures to labels' descriptions in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from classifier.arrays import unit_length
from classifier.backbones.encoder import Encoder
from classifier.recipes.head import NEUTRAL, OTHER, Head
from classifier.recipes.presets import fitted_correction, sports_preset

TEMPLATES = ("a photo of {}.", "a video frame of {}.")
SHARPNESS = 112.0
"""The scale that SigLIP 2 learned for its cosines."""
RARE_BIAS = -1.5
NO_LABEL_BIAS = 0.5
"""Leans toward no answer, which a person reviews, over a wrong one."""


@dataclass(frozen=True)
class Descriptions:
    labels: Mapping[str, Sequence[str]]
    other: Sequence[str] = ()
    neutral: Sequence[str] = ()
    rare: Sequence[str] = ()
    fitted: Mapping[str, str] = field(default_factory=dict)
    """For some labels, the name of a correction that ships with Sideline."""

    @classmethod
    def of_sports(cls) -> Self:
        preset = sports_preset()
        labels = {slug: label["descriptions"] for slug, label in preset["labels"].items()}
        rare = [slug for slug, label in preset["labels"].items() if label.get("rare")]
        return cls(labels, preset["other"], preset["neutral"], rare)

    @classmethod
    def of_facet(cls, preset: Mapping[str, Any]) -> Self:
        """One from `facets_preset`, without its fitted correction."""
        labels = {slug: label["descriptions"] for slug, label in preset["labels"].items()}
        return cls(labels, *(preset.get(f"{k}_descriptions", ()) for k in ("other", "neutral")))


def build_head(descriptions: Descriptions, encoder: Encoder) -> Head:
    groups = [
        *enumerate(descriptions.labels.values()),
        (OTHER, descriptions.other),
        (NEUTRAL, descriptions.neutral),
    ]
    texts = [[form.format(text) for text in group for form in TEMPLATES] for _, group in groups]
    vectors = encoder.remembered_texts(texts).reshape(-1, len(TEMPLATES), encoder.preset.width)
    classes = np.array([column for column, group in groups for _ in group])
    biases = [RARE_BIAS * (label in descriptions.rare) for label in descriptions.labels]
    corrections = np.zeros((len(groups), encoder.preset.width + 1), np.float32)
    corrections[:, -1] = [*biases, NO_LABEL_BIAS, NO_LABEL_BIAS]
    for column, label in enumerate(descriptions.labels):
        if label in descriptions.fitted:
            corrections[column] += fitted_correction(descriptions.fitted[label])
    return Head(
        labels=tuple(descriptions.labels),
        weights=SHARPNESS * unit_length(vectors.mean(axis=1)) + corrections[classes, :-1],
        biases=corrections[classes, -1],
        classes=classes,
    )
