"""What people do to examples, and changes to labels that reach examples and videos."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import ProtectedError, Q
from django.utils import timezone

from webapp.accounts.models import User
from webapp.accounts.record import record
from webapp.common.errors import ConflictError, RefusedError
from webapp.common.storage import delete_after_commit
from webapp.jobs import services as jobs
from webapp.jobs.announcements import announce
from webapp.jobs.models import Job, Queue
from webapp.jobs.registry import Planned
from webapp.labelling.adding import answer_fields
from webapp.labelling.models import ANSWERED, Answer, Example, ExampleImport, ImportItem
from webapp.labelling.splits import assign_splits
from webapp.library.models import Event, Video
from webapp.library.services import start_video_job
from webapp.taxonomy import editing
from webapp.taxonomy.models import SPORT, Facet, Label
from webapp.taxonomy.services import labels_by_key, locked

HELD_FOR = timedelta(minutes=5)
VIDEOS_A_STEP = 500


@dataclass(frozen=True)
class Change:
    id: int
    answer: str
    label: str | None = None
    revision: int | None = None
    """That the person saw. The change is not made if someone else's came first."""


@transaction.atomic
def give_answers(*, facet: Facet, user: User, changes: Sequence[Change]) -> list[int]:
    """Gives the ids of the examples that were left alone, since someone else had changed them."""
    locked(facet.pk)
    labels = {label.slug: label for label in facet.labels.select_related("merged_into")}
    examples = facet.examples.visible_to(user).in_bulk([change.id for change in changes])
    clashes = []
    for change in changes:
        label = labels.get(change.label or "") if change.answer == Answer.LABELLED else None
        if change.answer == Answer.LABELLED and label is None:
            raise RefusedError(f'The facet "{facet.slug}" has no label "{change.label}".')
        if (example := examples.get(change.id)) is None:
            raise RefusedError("One of these examples is no longer there. Reload the page.")
        if change.revision not in (None, example.revision):
            clashes.append(change.id)
            continue
        fields = answer_fields(change.answer, label and (label.merged_into or label), user)
        checked = example.answer in ANSWERED and change.answer in ANSWERED
        Example.objects.filter(pk=change.id).update(checked=checked, **fields)
    assign_splits(facet.pk)
    announce(facet.subject)
    return clashes


@transaction.atomic
def hold(*, facet: Facet, user: User, ids: Sequence[int]) -> None:
    """Keeps these out of other people's queue for a while, in place of those held before."""
    now = timezone.now()
    Example.objects.filter(held_by=user).update(held_by=None, held_until=None)
    free = Example.objects.filter(pk__in=ids, facet=facet).exclude(held_until__gt=now)
    free.update(held_by=user, held_until=now + HELD_FOR)


def add_from_footage(
    *,
    facet: Facet,
    user: User,
    video: Video,
    start: float,
    end: float | None,
    answer: str,
    label: Label | None,
) -> Job:
    if end is not None and end <= start:
        raise RefusedError("A span must end after it starts.")
    if video.duration and start >= video.duration:
        raise RefusedError(f"This video is only {video.duration:.1f} s long.")
    arguments = {"facet_id": facet.pk, "video_id": video.pk, "start": start, "end": end}
    arguments |= {"answer": answer, "label_id": label.pk if label else None}  # type: ignore[dict-item]
    planned = Planned("examples.footage", Queue.QUICK, arguments)
    return start_video_job(video=video, kind="example", owner=user, phases=[[planned]])


@transaction.atomic
def add_label(*, facet: Facet, author: User, name: str, descriptions: Sequence[str] = ()) -> Label:
    label = editing.add_label(facet=facet, name=name, descriptions=descriptions)
    editing.meaning_changed(facet, author)
    _follow_up(label, author, reword=False)
    return label


@transaction.atomic
def edit_label(*, label: Label, author: User, **fields: Any) -> None:
    name, revision = label.name, label.facet.revision
    if fields.get("retired") and not label.retired:
        record(author, "retired the label", f"{label.facet.slug}:{label.slug}")
    editing.edit_label(label=label, author=author, **fields)
    if label.name != name or locked(label.facet_id).revision != revision:
        _follow_up(label, author, reword=label.name != name)


@transaction.atomic
def merge_labels(*, label: Label, into: Label, author: User) -> None:
    """Its examples, videos and descriptions go to `into`, and so do models' answers from now on."""
    facet = locked(label.facet_id)
    now = labels_by_key(facet.pk)
    if into.facet_id != facet.pk or into == label or into.retired:
        raise RefusedError("Choose another label of this facet that is in use.")
    if now[str(label.pk)] != label or now[str(into.pk)] != into:
        raise ConflictError("One of these labels has been merged already.")
    record(author, "merged the label", f"{facet.slug}:{label.slug} into {into.slug}")
    uses = [
        (Example, "label"), (Example, "suggestion"), (ExampleImport, "label"),
        (ImportItem, "label"), (Event, "label"), (Video, "sport"), (Video, "model_sport"),
        (Video, "suggested_sport"), (Label, "merged_into"),
    ]  # fmt: skip
    for model, field in uses:
        model._default_manager.filter(**{field: label}).update(**{field: into})
    Label.objects.filter(pk=label.pk).update(merged_into=into, retired=True, hotkey="")
    for limited in Facet.objects.filter(sports=label):
        sports = [into, *limited.sports.exclude(pk=label.pk)]
        editing.edit_facet(facet=limited, author=author, sports=sports)
    for each in Label.objects.filter(sports=label, merged_into=None):
        editing.edit_label(
            label=each, author=author, sports=[into, *each.sports.exclude(pk=label.pk)]
        )
    if into.sports.exists():
        into.sports.set([*into.sports.all(), *label.sports.all()] if label.sports.exists() else [])
    editing.meaning_changed(facet, author)
    _follow_up(into, author, reword=True)


@transaction.atomic
def delete_facet(facet: Facet, by: User) -> None:
    """Only one that was made by mistake: nothing may depend on it."""
    if facet.slug == SPORT or facet.live_version_id:
        raise ConflictError("Take this facet out of use first.")
    record(by, "deleted the facet", facet.slug)
    jobs.cancel_all(facet.subject)
    delete_after_commit(name for each in facet.versions.all() for name in each.files.values())
    try:
        facet.delete()
    except ProtectedError as error:
        raise ConflictError("It has examples, or videos are labelled by it.") from error


def _follow_up(label: Label, author: User, *, reword: bool) -> None:
    labelled = Q(sport=label) | Q(pk__in=Event.objects.filter(label=label).values("video"))
    ids = list(Video.objects.filter(labelled).values_list("pk", flat=True)) if reword else []
    steps = [
        Planned("library.reword", Queue.ANALYSIS, {"video_ids": ids[n : n + VIDEOS_A_STEP]}, 1)
        for n in range(0, len(ids), VIDEOS_A_STEP)
    ]
    if label.facet.examples.filter(answer=Answer.UNLABELLED).exists():
        steps.append(Planned("examples.suggest", Queue.ANALYSIS, {"facet_id": label.facet_id}, 1))
    if steps:
        jobs.start_job(
            kind="label change",
            subject=f"label:{label.pk}",
            title=label.name,
            link=label.facet.get_absolute_url(),
            owner=author,
            phases=[steps],
        )
