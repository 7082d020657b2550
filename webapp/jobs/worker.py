"""A Celery worker, with a thread that keeps its claims alive and picks up after dead workers."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import cache, partial

from celery.signals import worker_ready
from django.conf import settings
from django.db import close_old_connections
from django.db.models import Q
from django.db.models.functions import Now

from classifier.backbones.devices import gpu_in_use
from webapp.common.errors import outage_behind
from webapp.jobs import registry, services
from webapp.jobs.announcements import wake_workers
from webapp.jobs.celery import WORK_TASK, app
from webapp.jobs.models import (
    HEARTBEAT_SECONDS,
    PRESUMED_DEAD_AFTER,
    Job,
    Queue,
    State,
    Step,
    Worker,
)
from webapp.jobs.repeating import repeat
from webapp.jobs.runner import Attempt, claim_next, claimable, run, work_through, worker_name
from webapp.jobs.side_by_side import work_side_by_side

KEEP_KERAS_SECONDS = 600
DIED = "The worker stopped or hung while it was on this. The file may be one that crashes it."
logger = logging.getLogger(__name__)
_working = threading.Lock()
_worked_at = time.monotonic()
_at_once = 1


@app.task(name=WORK_TASK)  # type: ignore[untyped-decorator]
def work(queue: str, get_ready: bool) -> None:
    global _worked_at
    close_old_connections()
    with _working:
        try:
            if queue == Queue.ANALYSIS and _at_once > 1:
                work_side_by_side(queue, _at_once)
            else:
                work_through(queue)
        except Exception as error:
            if not outage_behind(error):
                raise
            logger.warning("No work can be taken just now: %s", error)
        for prepare in registry.warm_ups_for([Queue(queue)], on_demand=True) if get_ready else ():
            prepare()
        _worked_at = time.monotonic()
    close_old_connections()


def serve(queues: list[Queue], at_once: int) -> None:
    """`at_once` is how many steps of analysis it runs side by side."""
    global _at_once
    _at_once = at_once
    retire(worker_name(), crashed=True)  # A container that restarts has its old name again.
    for prepare in registry.warm_ups_for(queues):
        prepare()
    gc.freeze()  # What is loaded by now stays, so collections needn't walk through it.
    _keep_claims_alive()
    repeat(partial(_report_for_work, queues, gpu_in_use()), HEARTBEAT_SECONDS)
    if not gpu_in_use():
        repeat(_give_memory_back, 60)
    for tidy, every_seconds in registry.chores().items() if Queue.QUICK in queues else ():
        repeat(tidy, every_seconds)
    # No forking: the networks don't survive it.
    worker_ready.connect(_stop_at_once_when_asked)
    app.Worker(
        hostname=f"sideline@{worker_name()}",
        queues=[str(queue) for queue in queues],
        pool_cls="solo",
        concurrency=1,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


def _stop_at_once_when_asked(**details: object) -> None:
    """Celery would finish the step first, which may take hours. Another worker resumes it."""

    def leave() -> None:
        try:
            retire(worker_name(), crashed=False)
        finally:
            os._exit(0)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: threading.Thread(target=leave).start())


def sweep() -> None:
    stale = Step.objects.filter(state=State.RUNNING, heartbeat_at__lt=Now() - PRESUMED_DEAD_AFTER)
    if stale.exists():
        services.release(stale, reason=DIED)


def retire(name: str, *, crashed: bool) -> None:
    """Frees the steps of a worker that is known to be gone, without waiting for the sweep."""
    Worker.objects.filter(name=name).delete()
    services.release(Step.objects.filter(worker=name), reason=DIED if crashed else None)


def lend_a_hand(job: Job | None = None) -> bool:
    """Does one step that no worker is there for, in this process. Says if there was one."""
    _keep_claims_alive()
    served = Worker.objects.served_queues()
    among = Q(job=job) if job else None
    step = next(filter(None, (claim_next(q, among) for q in Queue if q not in served)), None)
    if step:
        try:
            run(step)
        except KeyboardInterrupt:
            retire(worker_name(), crashed=False)
            raise
    return bool(step)


def see_through(
    job: Job, progress: Callable[[float], None], *, cancel_on_interrupt: bool = True
) -> None:
    """For a command: returns once the job has ended."""
    try:
        while job.is_active:
            progress(job.progress)
            if not lend_a_hand(job):
                time.sleep(0.1)
            job.refresh_from_db()
    except KeyboardInterrupt:
        if cancel_on_interrupt:
            services.cancel_all(job.subject)
        raise


def _give_memory_back() -> None:
    """Keras can't be unloaded, so an idle worker starts afresh."""
    with _working:
        if "keras" in sys.modules and time.monotonic() - _worked_at > KEEP_KERAS_SECONDS:
            os.execv(sys.executable, sys.orig_argv)


@cache
def _keep_claims_alive() -> None:
    repeat(_beat, HEARTBEAT_SECONDS)


def _beat() -> None:
    for attempt in Attempt.running.copy():
        if time.monotonic() - attempt.moved_at > settings.STALL_SECONDS:
            logger.error("%s has hung in %s, so this worker exits", attempt.job, attempt.step)
            os._exit(1)  # Nothing gentler interrupts a decoder.
        attempt.held.update(heartbeat_at=Now())
    sweep()


def _report_for_work(queues: list[Queue], gpu: str) -> None:
    presence = {
        "queues": queues,
        "cores": os.cpu_count() or 1,
        "gpu": gpu,
        "seen_at": Now(),
    }
    Worker.objects.update_or_create(name=worker_name(), defaults=presence)
    # No message comes for a step that was put off, or if Redis was down or was emptied.
    for queue in [] if Attempt.running else queues:
        if claimable(queue).exists():
            wake_workers(queue)
