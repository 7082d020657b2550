from dataclasses import dataclass, field


@dataclass(frozen=True)
class Found:
    """An event that a rule found. Its facet and label are slugs."""

    facet: str
    label: str
    start: float
    end: float
    confidence: float
    suggested: bool = False
    """The rule has not been confirmed on real footage, so a person should accept or reject it."""
    details: dict[str, object] = field(default_factory=dict)
