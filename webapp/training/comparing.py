"""Two versions on the same held-out examples, with those examples' labels as they are today."""

from collections import Counter
from dataclasses import dataclass
from math import comb

from webapp.labelling.guessing import guesses_of
from webapp.taxonomy.models import Label, ModelVersion
from webapp.taxonomy.services import labels_by_key
from webapp.training import snapshot
from webapp.training.models import Run

SURE = 0.95


@dataclass(frozen=True)
class Tally:
    """A label's examples, and how many of them each version gets right."""

    label: Label | None
    examples: int
    candidate: int
    rival: int


@dataclass(frozen=True)
class Comparison:
    candidate: ModelVersion
    rival: ModelVersion
    tallies: list[Tally]
    gained: list[int]
    """The examples that only the candidate gets right."""
    lost: list[int]
    chance_better: float

    @property
    def examples(self) -> int:
        return sum(tally.examples for tally in self.tallies)

    @property
    def candidate_accuracy(self) -> float | None:
        return sum(t.candidate for t in self.tallies) / self.examples if self.tallies else None

    @property
    def rival_accuracy(self) -> float | None:
        return sum(t.rival for t in self.tallies) / self.examples if self.tallies else None

    @property
    def is_worse(self) -> bool:
        return len(self.lost) > len(self.gained)

    @property
    def verdict(self) -> str:
        if not self.tallies:
            return "There are no held-out examples to compare them on."
        if len(self.lost) == len(self.gained):
            return "They do equally well."
        word = "worse" if self.is_worse else "better"
        chance = 1 - self.chance_better if self.is_worse else self.chance_better
        odds = "over 99%" if chance > 0.99 else f"{chance:.0%}"
        if chance >= SURE:
            return f"Version {self.candidate.number} is {word}: {odds} sure."
        return f"Version {self.candidate.number} looks {word}, but it may be luck: {odds} sure."


def compare(candidate: ModelVersion, rival: ModelVersion) -> Comparison:
    facet, versions = candidate.facet, (candidate, rival)
    runs = {run.version_id: run for run in Run.objects.filter(version__in=versions)}
    labels = labels_by_key(facet.pk)
    first, second = (_answers(each, runs.get(each.pk)) for each in versions)
    totals, by_candidate, by_rival = (Counter[Label | None]() for _ in range(3))
    margins, gained, lost = Counter[int](), [], []
    for pk, truth, family in snapshot.unseen_by(facet, [run.fitted for run in runs.values()]):
        if pk in first and pk in second:
            label = labels.get(str(truth))
            mine, theirs = (labels.get(str(answers[pk])) == label for answers in (first, second))
            totals[label] += 1
            by_candidate[label] += mine
            by_rival[label] += theirs
            margins[family] += mine - theirs
            gained += [pk] * (mine > theirs)
            lost += [pk] * (mine < theirs)
    tallies = [Tally(label, n, by_candidate[label], by_rival[label]) for label, n in totals.items()]
    tallies.sort(key=lambda tally: (tally.candidate - tally.rival, str(tally.label)))
    # Near-duplicates and frames of one video are one piece of evidence.
    wins, losses = (sum(sign * margin > 0 for margin in margins.values()) for sign in (1, -1))
    return Comparison(candidate, rival, tallies, gained, lost, chance_better(wins, losses))


def chance_better(wins: int, losses: int) -> float:
    """That the true share of disagreements won is over a half, from a flat prior."""
    count = wins + losses + 1
    return float(sum(comb(count, k) for k in range(wins + 1)) / 2**count)


def _answers(version: ModelVersion, run: Run | None) -> dict[int, int | None]:
    if run and version.has_network:
        return {int(pk): guess for pk, guess in run.predictions.items()}
    guesses = guesses_of(version, snapshot.held_out(version.facet))
    return {pk: guess for pk, (guess, _) in guesses.items()}
