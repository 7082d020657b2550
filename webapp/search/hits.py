from dataclasses import dataclass
from enum import StrEnum


class Matched(StrEnum):
    EXACTLY = "exact"
    DETAILS = "details"
    SUBTITLE = "subtitle"
    EVENT = "event"
    PICTURE = "picture"
    LABEL = "label"
    FILTERS = "filters"


@dataclass
class Hit:
    video: int
    matched: Matched
    start: float = 0.0
    end: float | None = None
    """None for the whole video."""
    score: float = 0.0
    moment: int | None = None
    text: str = ""
