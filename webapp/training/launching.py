"""Says whether a run can work and how long it will take, and starts it."""

import os
import shutil
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from django.conf import settings as site
from django.db import transaction
from django.db.models import Count, Q
from django.template.defaultfilters import filesizeformat, pluralize

from classifier.recipes.catalogue import MOTION, QUICK, RECIPES, SOUND_SVM, Recipe
from classifier.recipes.takes import Takes
from webapp.accounts.models import User
from webapp.common.errors import RefusedError
from webapp.common.tags import roughly
from webapp.jobs import services as jobs
from webapp.jobs.models import ACTIVE, Queue, Worker
from webapp.jobs.registry import Planned
from webapp.jobs.runner import worker_name
from webapp.labelling.models import Kind
from webapp.taxonomy.listening import shipped_as
from webapp.taxonomy.models import Facet, FilledBy
from webapp.training import snapshot
from webapp.training.models import Run

FRAMES_A_CLIP = 4
GPU_SPEED_UP = 15
"""A guess, until a run on that GPU has been timed."""


@dataclass(frozen=True)
class Estimate:
    examples: int
    held_out: int
    seconds: float
    device: str
    runs_ahead: int
    has_worker: bool
    refusal: str

    @property
    def summary(self) -> str:
        parts = [f"It takes {roughly(self.seconds)} on {self.device}."]
        if self.runs_ahead:
            parts.append(
                f"It may wait for {self.runs_ahead} other run{pluralize(self.runs_ahead)}."
            )
        if not self.has_worker:
            parts.append("No worker is taking training work just now, so it waits for one.")
        return " ".join(parts)


def estimate(facet: Facet, recipe: Recipe, settings: Any) -> Estimate:
    by_label, pictures = Counter[int | None](), 0
    fitted = snapshot.to_fit(facet, recipe.takes)
    kinds = fitted.values_list("label", "kind")
    for label, kind, count in kinds.annotate(Count("facet")):
        by_label[label] += count
        pictures += count * (FRAMES_A_CLIP if kind == Kind.CLIP and not recipe.watches else 1)
    workers = [each for each in Worker.objects.alive() if Queue.TRAINING in each.queues]
    # Any of them may take the run, but those with a GPU come first.
    workers = [each for each in workers if each.gpu] or workers
    slowest = min(workers or [this_computer()], key=lambda each: each.cores)
    return Estimate(
        examples=by_label.total(),
        held_out=snapshot.held_out(facet, recipe.takes)
        .exclude(family__in=fitted.exclude(family=None).values("family"))
        .count(),
        seconds=sum(settings.cost(pictures)) * _pace(slowest, recipe, settings),
        device=slowest.device,
        runs_ahead=Run.objects.filter(job__state__in=ACTIVE).count(),
        has_worker=bool(workers),
        refusal=shortage(facet, recipe, by_label) or _lack_of_room(settings.cache_bytes(pictures)),
    )


def default_recipe(facet: Facet) -> Recipe:
    """The facet's own, where its examples are enough for that."""
    of_kind = {kind.value: Count("facet", filter=Q(kind=kind)) for kind in (Kind.CLIP, Kind.SOUND)}
    counts = snapshot.usable(facet, None).aggregate(total=Count("facet"), **of_kind)
    clips, sounds = counts[Kind.CLIP], counts[Kind.SOUND]
    everything = counts["total"] - sounds
    recipe = RECIPES.get(facet.recipe, MOTION)
    if sounds > everything and not recipe.listens:
        return SOUND_SVM
    if recipe == QUICK or recipe.listens:
        return recipe
    suits = clips > everything / 2 or not recipe.watches
    return recipe if suits and not estimate(facet, recipe, recipe.defaults).refusal else QUICK


@transaction.atomic
def start_run(
    *,
    facet: Facet,
    recipe: Recipe,
    settings: Any,
    owner: User | None,
    promote: bool = False,
    similarity_filter: str = "",
) -> Run:
    if facet.filled_by != FilledBy.MODELS:
        raise RefusedError(f"{facet} is {facet.get_filled_by_display().lower()}, not trained.")
    expected = estimate(facet, recipe, settings)
    if expected.refusal:
        raise RefusedError(expected.refusal)
    if similarity_filter and recipe.listens:
        raise RefusedError("The similarity filter compares pictures, so it is not for sounds.")
    run = facet.runs.create(
        recipe=recipe.name,
        settings=asdict(settings),
        owner=owner,
        promote=promote,
        similarity_filter=similarity_filter,
    )
    arguments = {"run_id": run.pk}
    run.job = jobs.start_job(
        kind="training",
        subject=run.subject,
        title=str(run),
        link=run.get_absolute_url(),
        owner=owner,
        phases=[
            [Planned("training.train", Queue.TRAINING, arguments, weight=1)],
            [Planned("training.promote", Queue.TRAINING, arguments)] * promote,
        ],
    )
    jobs.expect_duration(run.job, expected.seconds)
    run.save(update_fields=["job"])
    return run


def shortage(facet: Facet, recipe: Recipe, by_label: Counter[int | None]) -> str:
    """Why these examples aren't enough, if they aren't."""
    if not facet.labels.filter(retired=False).exists():
        return "This facet has no labels yet."
    if not by_label:
        if snapshot.held_out(facet, recipe.takes).exists():
            return "All of the examples are held out. Add some to learn from."
        if recipe.takes != Takes.PICTURES:
            return f"{recipe.name} learns from {recipe.takes}, and there are no labelled ones yet."
        if snapshot.usable(facet, Takes.SOUNDS).exists():
            return f"{recipe.name} learns from pictures, and these examples are sounds."
        return "There are no labelled examples yet. Add or label some first."
    counts = [count for label, count in by_label.items() if label]
    enough = sum(count >= recipe.least_examples for count in counts)
    builds_on_shipped = recipe.listens and len(shipped_as(facet.pk)) > 1
    if enough < (1 if builds_on_shipped else recipe.least_labels):
        return (
            f"{recipe.name} needs {recipe.least_labels} labels with {recipe.least_examples} or "
            f"more examples each to learn from, and there {'is' if enough == 1 else 'are'} "
            f"{enough}. Add examples{'' if recipe.listens else ', or use quick'}."
        )
    return ""


def this_computer() -> Worker:
    known = Worker.objects.filter(name=worker_name()).first()
    return known or Worker(cores=os.cpu_count() or 1)


def _pace(worker: Worker, recipe: Recipe, settings: Any) -> float:
    timed = Run.objects.filter(recipe=recipe.name, device=worker.device, pace__isnull=False)
    if pace := timed.values_list("pace", flat=True).first():
        return pace
    if not settings.cache_bytes(1):  # Without a network to run, the time is mostly Keras's start.
        return 1
    return 1 / GPU_SPEED_UP if worker.gpu else float((2 / worker.cores) ** 0.7)


def _lack_of_room(needed: int) -> str:
    free = shutil.disk_usage(site.SCRATCH).free
    if needed <= 0.9 * free:
        return ""
    return (
        f"Its cache would take {filesizeformat(needed)}, and {filesizeformat(free)} is free. "
        "Use fewer augmented copies, or unfreeze fewer stages."
    )
