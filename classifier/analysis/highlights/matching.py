"""Finds the spans that look like a viewer's words."""

import re

from classifier.analysis.highlights.evidence import Match
from classifier.arrays import Floats
from classifier.search.spans import WORDS, find_peaks

BELOW_BEST = 0.025
"""Nearer than in a search, since every frame of one match is a little like any words about it."""
MOST_PHRASES, MOST_A_VIDEO = 5, 60


def phrases_in(text: str) -> list[str]:
    return [*filter(None, map(str.strip, re.split(r"[,;]", text)))][:MOST_PHRASES]


def matches_in(
    scores: Floats, starts: Floats, ends: Floats, best: float, words: str
) -> list[Match]:
    """`scores` are one video's moments' cosines with the words, and `best` that of any video."""
    least = max(WORDS.least, best - BELOW_BEST)
    peaks = find_peaks(
        scores, starts, ends, least=least, same_span=WORDS.same_span, most=MOST_A_VIDEO
    )
    return [Match(p.start, p.end, 1 - 0.6 * (best - p.score) / BELOW_BEST, words) for p in peaks]
