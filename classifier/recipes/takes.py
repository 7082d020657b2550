"""What each recipe learns from. Apart from the catalogue, so that asking loads no libraries."""

from enum import StrEnum


class Takes(StrEnum):
    PICTURES = "pictures"
    CLIPS = "clips"
    SOUNDS = "sounds"


_NOT_PICTURES = {
    "motion": Takes.CLIPS,
    "spnet": Takes.CLIPS,
    "sound-svm": Takes.SOUNDS,
    "sound-hmm": Takes.SOUNDS,
}


def takes_of(recipe: str) -> Takes:
    return _NOT_PICTURES.get(recipe, Takes.PICTURES)
