from datetime import timedelta

from django.db import models
from django.db.models.functions import Now
from django.template.defaultfilters import pluralize
from django.utils import timezone

from webapp.accounts.models import User

HEARTBEAT_SECONDS = 5
PRESUMED_DEAD_AFTER = timedelta(seconds=30)


class State(models.TextChoices):
    WAITING = "waiting"
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)
STOPPED = (State.FAILED, State.CANCELLED)

# Urgencies below zero. Bulk work waits for uploads, and is fed more only once it has caught up.
BULK, FEEDING = -1, -2


class Queue(models.TextChoices):
    """Each has workers of its own, so that long work never holds up short work."""

    QUICK = "quick"
    ANALYSIS = "analysis"
    MEDIA = "media"
    TRAINING = "training"


GPU_QUEUES = [Queue.ANALYSIS, Queue.TRAINING]


class Job(models.Model):
    """Background work as users see it. Workers take it a step at a time."""

    kind = models.CharField(max_length=40)
    subject = models.CharField(max_length=60, db_index=True, help_text="Such as video:12.")
    title = models.CharField(max_length=300)
    link = models.CharField(max_length=200, blank=True)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=12, choices=State, default=State.QUEUED, db_index=True)
    activity = models.CharField(max_length=80, blank=True)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    urgency = models.IntegerField(default=0, help_text='Raised by "do this next".')
    due_at = models.DateTimeField(
        default=timezone.now, help_text="Later for longer work, so that short work goes first."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.kind}: {self.title}"

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def is_stopped(self) -> bool:
        return self.state in STOPPED


class Step(models.Model):
    """A part of a job that one worker does, and saves, in one go."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="steps")
    kind = models.CharField(max_length=60)
    arguments = models.JSONField(default=dict)
    result = models.JSONField(null=True, help_text="For the steps that come after it.")
    queue = models.CharField(max_length=12, choices=Queue)
    phase = models.PositiveSmallIntegerField(help_text="Waits for all steps of earlier phases.")
    weight = models.FloatField(help_text="Its part in the job's progress.")
    state = models.CharField(max_length=12, choices=State, default=State.WAITING)
    progress = models.FloatField(default=0)
    attempts = models.PositiveSmallIntegerField(default=0)
    claim = models.UUIDField(null=True, help_text="Names the one attempt that may save a result.")
    worker = models.CharField(max_length=300, blank=True)
    heartbeat_at = models.DateTimeField(null=True, help_text="By the database's clock.")
    not_before = models.DateTimeField(null=True, help_text="After an outage.")

    class Meta:
        indexes = [models.Index(fields=["state", "queue"])]

    def __str__(self) -> str:
        return self.kind


class BulkPause(models.Model):
    """While one exists, no bulk work is started."""

    since = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Paused since {self.since}"


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(seen_at__gt=Now() - PRESUMED_DEAD_AFTER)

    def served_queues(self) -> set[str]:
        return {queue for worker in self.alive() for queue in worker.queues}


class Worker(models.Model):
    name = models.CharField(max_length=300, unique=True)
    queues = models.JSONField()
    cores = models.PositiveSmallIntegerField(default=1)
    gpu = models.CharField(max_length=120, blank=True)
    seen_at = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def device(self) -> str:
        return self.gpu or f"{self.cores} CPU core{pluralize(self.cores)}"
