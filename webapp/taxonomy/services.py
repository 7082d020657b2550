"""Finding facets, labels and versions, and putting a version live."""

from django.db import transaction
from django.db.models import F, Max, Q, QuerySet

from webapp.accounts.models import User
from webapp.accounts.record import record
from webapp.common.errors import RefusedError
from webapp.jobs import services as jobs
from webapp.jobs.announcements import announce
from webapp.jobs.models import Job, Queue
from webapp.jobs.registry import Planned
from webapp.taxonomy.models import SPORT, Facet, Label, ModelVersion


def sports() -> QuerySet[Label]:
    return Label.objects.filter(facet__slug=SPORT, merged_into=None)


def live_sport_version() -> ModelVersion:
    return ModelVersion.objects.select_related("facet").get(live_for__slug=SPORT)


def find_facet(slug: str) -> Facet:
    facet = Facet.objects.filter(slug=slug).first()
    if facet is None:
        slugs = ", ".join(Facet.objects.values_list("slug", flat=True))
        raise RefusedError(f'There is no facet "{slug}". There is: {slugs}.')
    return facet


def find_version(facet: Facet, number: int | None) -> ModelVersion:
    """Without a number, the live one, or the newest where none is live."""
    if number is None:
        return facet.live_version or facet.versions.latest("number")
    if version := facet.versions.filter(number=number).first():
        return version
    raise RefusedError(f'The facet "{facet.slug}" has no version {number}.')


def live_versions_within(sport: Label | None) -> list[ModelVersion]:
    """Those of the other facets that are for a video of this sport."""
    applies = Q(facet__sports=None) | Q(facet__sports=sport)
    versions = ModelVersion.objects.filter(applies, live_for__isnull=False).distinct()
    versions = versions if sport else versions.filter(facet__needs_sport=False)
    return list(versions.exclude(facet__slug=SPORT).select_related("facet").order_by("facet"))


def sports_by_label(facet_id: int) -> dict[int, set[int]]:
    """For the labels that are limited to some."""
    limits: dict[int, set[int]] = {}
    for pk, sport in Label.objects.filter(facet=facet_id).values_list("pk", "sports"):
        if sport:
            limits.setdefault(pk, set()).add(sport)
    return limits


def locked(facet_id: int) -> Facet:
    """The facet as it is now, held until the transaction ends."""
    Facet.objects.filter(pk=facet_id).update(revision=F("revision"))
    return Facet.objects.get(pk=facet_id)


@transaction.atomic
def add_version(draft: ModelVersion) -> ModelVersion:
    facet = locked(draft.facet_id)
    draft.number = (facet.versions.aggregate(last=Max("number"))["last"] or 0) + 1
    draft.save()
    announce(facet.subject)
    return draft


@transaction.atomic
def go_live(*, facet: Facet, version: ModelVersion | None, owner: User | None) -> Job | None:
    """None takes the facet out of use. Gives the job that re-tags the library."""
    facet = locked(facet.pk)
    if facet.live_version == version:
        return None
    if version is None and facet.slug == SPORT:
        raise RefusedError("The sport facet always has a live version.")
    record(owner, "put live" if version else "took out of use", version or facet.slug)
    facet.previous_version, facet.live_version = facet.live_version, version
    facet.save(update_fields=["previous_version", "live_version"])
    return retag(facet=facet, owner=owner)


def retag(*, facet: Facet, owner: User | None) -> Job:
    jobs.cancel_all(facet.subject)
    return jobs.start_job(
        kind="re-tagging",
        subject=facet.subject,
        title=facet.name,
        link=facet.get_absolute_url(),
        owner=owner,
        phases=[[Planned("retag.plan", Queue.ANALYSIS, {"facet_id": facet.pk})]],
    )


def labels_by_key(facet_id: int) -> dict[str, Label]:
    """Models name a label by its id, as text. A merged label's id gives the one that it joined."""
    labels = {label.pk: label for label in Label.objects.filter(facet=facet_id)}
    return {str(pk): labels[label.merged_into_id or pk] for pk, label in labels.items()}
