"""Starting, advancing and stopping jobs."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Max, Min, QuerySet, Sum
from django.db.models.functions import Now
from django.utils import timezone

from webapp.accounts.models import User
from webapp.common.errors import ConflictError
from webapp.jobs.announcements import Change, announce, wake_workers
from webapp.jobs.models import ACTIVE, BULK, STOPPED, BulkPause, Job, State, Step
from webapp.jobs.registry import Planned

MAX_ATTEMPTS = 3
POSTPONED_FOR = timedelta(seconds=10)
Phases = Sequence[Sequence[Planned]]


@transaction.atomic
def start_job(
    *,
    kind: str,
    subject: str,
    title: str,
    link: str,
    owner: User | None,
    phases: Phases,
    urgency: int = 0,
) -> Job:
    job = Job.objects.create(
        kind=kind, subject=subject, title=title, link=link, owner=owner, urgency=urgency
    )
    add_phases(job, phases)
    advance(job)
    return job


def add_phases(job: Job, phases: Phases) -> None:
    first = (job.steps.aggregate(last=Max("phase"))["last"] or 0) + 1
    Step.objects.bulk_create(
        Step(job=job, phase=phase, **vars(planned))
        for phase, steps in enumerate(phases, first)
        for planned in steps
    )


def add_beside(step: Step, more: Sequence[Planned]) -> None:
    """In the same phase, so that what waits for `step` waits for these too."""
    Step.objects.bulk_create(Step(job=step.job, phase=step.phase, **vars(each)) for each in more)


def expect_duration(job: Job, seconds: float) -> None:
    """Lets shorter work that comes soon after go first, without starving this job."""
    Job.objects.filter(pk=job.pk).update(due_at=job.created_at + timedelta(seconds=seconds))


def lock(job: Job) -> None:
    """Holds the job's row until the transaction ends, on any database."""
    Job.objects.filter(pk=job.pk).update(state=F("state"))


def advance(job: Job) -> None:
    """Opens the next phase once this one is done, or finishes the job."""
    if not job.steps.filter(state__in=ACTIVE).exists():
        waiting = job.steps.filter(state=State.WAITING)
        if phase := waiting.aggregate(next=Min("phase"))["next"]:
            _queue(waiting.filter(phase=phase))
        else:
            _finish(job, State.DONE)
    update_progress(job)


def update_progress(job: Job) -> None:
    totals = job.steps.aggregate(done=Sum(F("weight") * F("progress")), all=Sum("weight"))
    if totals["all"]:
        Job.objects.filter(pk=job.pk).update(progress=totals["done"] / totals["all"])
    announce(job.subject, Change.PROGRESS)


@transaction.atomic
def fail(job: Job, reason: str) -> None:
    _finish(job, State.FAILED, reason)


@transaction.atomic
def cancel(job: Job) -> None:
    if not _finish(job, State.CANCELLED):
        raise ConflictError("This job has already ended.")


@transaction.atomic
def cancel_all(subject: str) -> None:
    for job in Job.objects.filter(subject=subject, state__in=ACTIVE):
        _finish(job, State.CANCELLED)


@transaction.atomic
def retry(job: Job) -> None:
    """Carries on from the steps that were saved."""
    if Job.objects.filter(subject=job.subject, kind=job.kind, pk__gt=job.pk).exists():
        raise ConflictError("A newer job has taken this one's place.")
    stopped = Job.objects.filter(pk=job.pk, state__in=STOPPED)
    if not stopped.update(state=State.QUEUED, error="", finished_at=None):
        raise ConflictError("Only a failed or cancelled job can be tried again.")
    job.steps.exclude(state=State.DONE).update(state=State.WAITING, attempts=0)
    advance(job)
    announce(job.subject)


@transaction.atomic
def do_next(job: Job) -> None:
    active = Job.objects.filter(state__in=ACTIVE)
    highest = max(0, active.aggregate(highest=Max("urgency"))["highest"] or 0)
    if not active.filter(pk=job.pk).update(urgency=highest + 1):
        raise ConflictError("This job has already ended.")
    announce(job.subject, Change.PROGRESS)


def put_off(job: Job) -> None:
    Job.objects.filter(pk=job.pk, urgency=0).update(urgency=BULK)


def stop_putting_off(subject: str) -> None:
    """Someone is waiting for this, so it is bulk work no longer."""
    put_off = Job.objects.filter(subject=subject, state__in=ACTIVE, urgency__lt=0)
    if queues := set(Step.objects.filter(job__in=put_off).values_list("queue", flat=True)):
        put_off.update(urgency=0)
        for queue in queues:
            wake_workers(queue)


def pause_bulk_work(*, paused: bool) -> None:
    if not paused:
        BulkPause.objects.all().delete()
    elif not BulkPause.objects.exists():
        BulkPause.objects.create()
    announce("jobs")


@transaction.atomic
def release(steps: QuerySet[Step], *, reason: str | None) -> None:
    """Queues running steps again. With a `reason` the attempt counts, and the last one fails."""
    for step in steps.filter(state=State.RUNNING).select_related("job"):
        held = Step.objects.filter(pk=step.pk, claim=step.claim)
        lock(step.job)
        if not held.exists():
            continue  # Another worker's sweep got there first.
        if reason is None:
            held.update(attempts=F("attempts") - 1)
        if reason and step.attempts >= MAX_ATTEMPTS:
            _finish(step.job, State.FAILED, f"{reason} It was tried {step.attempts} times.")
        else:
            _queue(held)
            update_progress(step.job)


@transaction.atomic
def postpone(steps: QuerySet[Step], *, reason: str) -> None:
    """Queues running steps again for a little later. It costs no attempt."""
    for step in steps.select_related("job"):
        lock(step.job)
        Job.objects.filter(pk=step.job_id, state__in=ACTIVE).update(
            error=reason, activity="Waiting"
        )
        steps.filter(pk=step.pk).update(not_before=Now() + POSTPONED_FOR)
        announce(step.job.subject)
    release(steps, reason=None)


def _queue(steps: QuerySet[Step]) -> None:
    queues = list(steps.values_list("queue", flat=True))
    steps.update(state=State.QUEUED, claim=None, progress=0)
    for queue in set(queues):
        # A worker keeps going until its queue is empty, so a few messages are enough.
        for _ in range(min(queues.count(queue), 8)):
            wake_workers(queue)


def _finish(job: Job, state: State, error: str = "") -> bool:
    fields = {"progress": 1.0} if state == State.DONE else {}
    finished = Job.objects.filter(pk=job.pk, state__in=ACTIVE).update(
        state=state, error=error, activity="", finished_at=timezone.now(), **fields
    )
    if finished:
        job.steps.filter(state__in=ACTIVE).update(state=State.WAITING, claim=None, progress=0)
        announce(job.subject)
    return bool(finished)
