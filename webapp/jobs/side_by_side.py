"""Runs several steps in one process, so that their decoders share one network and keep it fed."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from django.db import connections
from django.db.models import Q, QuerySet

from webapp.jobs.models import Job, Step
from webapp.jobs.runner import claim_first, claimable, run

LOOK_EVERY_SECONDS = 0.25


def work_side_by_side(queue: str, at_once: int) -> None:
    """Until the queue is empty.

    There is one more place for work that goes before all that is running, such as a short upload.
    A step that is tried again runs alone: it may be what crashed the process.
    """
    running: dict[Future[None], Job] = {}
    with ThreadPoolExecutor(at_once + 1) as pool:
        while True:
            queued = claimable(queue)
            step = claim_first(queue, _may_start(queued, list(running.values()), at_once))
            if step and step.attempts > 1:
                run(step)
            elif step:
                company = len(running) + queued[:at_once].count()
                running[pool.submit(_run_in_a_thread, step, min(at_once, company + 1))] = step.job
            elif running:
                for ended in wait(running, LOOK_EVERY_SECONDS, FIRST_COMPLETED).done:
                    del running[ended]
                    ended.result()
            else:
                return


def _may_start(queued: QuerySet[Step], running: list[Job], at_once: int) -> QuerySet[Step]:
    if len(running) > at_once or (running and queued.filter(attempts__gt=0).exists()):
        return queued.none()
    if len(running) < at_once:
        return queued
    first = min(running, key=lambda job: (-job.urgency, job.due_at))
    due_sooner = Q(job__urgency=first.urgency, job__due_at__lt=first.due_at)
    return queued.filter(Q(job__urgency__gt=first.urgency) | due_sooner)


def _run_in_a_thread(step: Step, at_once: int) -> None:
    try:
        run(step, at_once)
    finally:
        connections.close_all()
