"""A confusion matrix, and the scores that follow from it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from classifier.exchange.sheets import write_rows
from webapp.labelling.unpacking import NONE_FOLDER
from webapp.taxonomy.models import Facet
from webapp.training.models import Run

Cell = tuple[int, int]
"""The true label's place, then the predicted one's."""


@dataclass(frozen=True)
class Score:
    label: str
    name: str
    precision: float | None
    """None for a label that was never given."""
    recall: float | None
    f1: float
    support: int


@dataclass(frozen=True)
class Report:
    labels: Sequence[str]
    names: Sequence[str]
    counts: Counter[Cell]
    examples: Mapping[Cell, list[int]] = field(default_factory=dict)

    @classmethod
    def of_held_out(cls, run: Run) -> "Report":
        known = _slugs_and_names(run.facet)
        used = {label for _, *labels in run.held_out for label in labels}
        with_examples = {truth for _, truth, _ in run.held_out}
        order = sorted(used, key=lambda pk: (pk not in with_examples, not pk, known[pk][1]))
        places, examples = {pk: place for place, pk in enumerate(order)}, defaultdict(list)
        for pk, truth, guess in run.held_out:
            examples[places[truth], places[guess]].append(pk)
        counts = Counter({cell: len(ids) for cell, ids in examples.items()})
        return cls([known[pk][0] for pk in order], [known[pk][1] for pk in order], counts, examples)

    @classmethod
    def of_standing(cls, run: Run) -> "Report":
        known, rows = _slugs_and_names(run.facet), run.standing.get("confusion", [])
        labels = [known[int(key)] for key in run.standing.get("labels", [])]
        order = sorted(range(len(labels)), key=lambda index: labels[index][1])
        cells = {(t, p): rows[i][j] for t, i in enumerate(order) for p, j in enumerate(order)}
        return cls([labels[i][0] for i in order], [labels[i][1] for i in order], +Counter(cells))

    @property
    def confusion(self) -> list[list[int]]:
        places = range(len(self.labels))
        return [[self.counts[truth, guess] for guess in places] for truth in places]

    @property
    def accuracy(self) -> float | None:
        right = sum(count for (truth, guess), count in self.counts.items() if truth == guess)
        return right / self.counts.total() if self.counts else None

    @cached_property
    def scores(self) -> list[Score]:
        true, given = Counter[int](), Counter[int]()
        for (truth, guess), count in self.counts.items():
            true[truth] += count
            given[guess] += count
        return [
            Score(
                label,
                name,
                precision=self.counts[n, n] / given[n] if given[n] else None,
                recall=self.counts[n, n] / true[n] if true[n] else None,
                f1=2 * self.counts[n, n] / max(1, true[n] + given[n]),
                support=true[n],
            )
            for n, (label, name) in enumerate(zip(self.labels, self.names, strict=True))
        ]

    @property
    def macro_f1(self) -> float | None:
        return fmean(s.f1 for s in self.scores if s.support) if self.counts else None

    def as_csv(self) -> bytes:
        heads = ["Label", "Precision", "Recall", "F1", "Support"]
        rows = [[*heads, *(f"Taken for {name}" for name in self.names)]]
        for score, counts in zip(self.scores, self.confusion, strict=True):
            shares = [
                "" if s is None else f"{s:.4f}" for s in (score.precision, score.recall, score.f1)
            ]
            rows.append([score.name, *shares, str(score.support), *map(str, counts)])
        return write_rows(rows)


def _slugs_and_names(facet: Facet) -> dict[int | None, tuple[str, str]]:
    rows = [*facet.labels.values_list("pk", "slug", "name"), (None, NONE_FOLDER, facet.none_name)]
    return {pk: (slug, name) for pk, slug, name in rows}
