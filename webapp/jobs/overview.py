"""What the jobs page shows."""

from collections import Counter
from typing import Any

from django.db.models import Count, Exists, OuterRef, QuerySet

from webapp.accounts.models import User
from webapp.jobs.models import ACTIVE, STOPPED, BulkPause, Job, Queue, State, Step, Worker
from webapp.jobs.registry import hidden_subjects

SHOWN = 50


def visible_jobs(user: User) -> QuerySet[Job]:
    jobs = Job.objects.select_related("owner")
    for hidden in [] if user.is_admin else hidden_subjects(user):
        jobs = jobs.exclude(subject__in=hidden)
    return jobs


def overview(user: User) -> dict[str, Any]:
    jobs = visible_jobs(user)
    being_worked_on = Exists(Step.objects.filter(job=OuterRef("pk"), state=State.RUNNING))
    active = jobs.filter(state__in=ACTIVE).order_by("-urgency", "due_at", "pk")
    replaced = Exists(
        Job.objects.filter(
            subject=OuterRef("subject"), kind=OuterRef("kind"), pk__gt=OuterRef("pk")
        )
    )
    groups = {
        "Running": active.filter(being_worked_on),
        "Queued": active.filter(~being_worked_on),
        "Failed or cancelled": jobs.filter(~replaced, state__in=STOPPED).order_by("-finished_at"),
        "Finished": jobs.filter(state=State.DONE).order_by("-pk"),
    }
    return {
        "groups": [
            {
                "name": name,
                "count": count,
                "jobs": [(job, user.may_manage(job.owner_id)) for job in group[:SHOWN]],
            }
            for name, group in groups.items()
            if (count := group.count())
        ],
        "paused": BulkPause.objects.exists(),
        "unserved_queues": sorted(set(Queue.values) - Worker.objects.served_queues()),
    }


def queue_depths() -> list[dict[str, Any]]:
    steps = Step.objects.filter(state__in=ACTIVE).values_list("queue", "state")
    counts = {(queue, state): count for queue, state, count in steps.annotate(Count("pk"))}
    serving = Counter(queue for worker in Worker.objects.alive() for queue in worker.queues)
    return [
        {"queue": queue, "workers": serving[queue]}
        | {str(state): counts.get((queue, state), 0) for state in ACTIVE}
        for queue in Queue.values
    ]


def fleet() -> dict[str, Any]:
    running = Step.objects.filter(state=State.RUNNING).select_related("job")
    steps, workers = (
        {step.worker: step for step in running},
        Worker.objects.alive().order_by("name"),
    )
    return {"depths": queue_depths(), "workers": [(each, steps.get(each.name)) for each in workers]}
