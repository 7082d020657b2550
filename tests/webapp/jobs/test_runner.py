import errno
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from classifier.errors import ExplainedError
from webapp.jobs import services, worker
from webapp.jobs.models import GPU_QUEUES, Queue, State, Step, Worker
from webapp.jobs.registry import Planned, step
from webapp.jobs.runner import claim_next, claimable, run, worker_name

ERRORS = {
    "explained": ExplainedError("The tape is blank."),
    "crash": ValueError("surprise"),
    "full": OSError(errno.ENOSPC, "No space left on device"),
}
saved, stored = [], []


@step("test.note", activity="Noting")
def note(attempt, name):
    stored.append(attempt.store("tests/note.txt", b"note"))
    if name in ERRORS:
        raise ERRORS[name]
    with attempt.commit():
        saved.append(name)


@pytest.fixture(autouse=True)
def _fresh():
    saved.clear()
    stored.clear()


def job_of(*phases, owner=None):
    planned = [[Planned("test.note", Queue.MEDIA, {"name": n}, 1) for n in p] for p in phases]
    subject = f"test:{phases}"
    return services.start_job(
        kind="test", subject=subject, title="Test", link="/", owner=owner, phases=planned
    )


def state_of(job):
    job.refresh_from_db()
    return job.state


def test_workers_share_a_phase_and_the_next_waits():
    job = job_of("ab", "c")
    first, second = claim_next(Queue.MEDIA), claim_next(Queue.MEDIA)
    run(second)
    assert claim_next(Queue.MEDIA) is None
    assert (state_of(job), job.progress) == (State.RUNNING, pytest.approx(1 / 3))

    run(first)
    run(claim_next(Queue.MEDIA))

    assert (saved, state_of(job)) == (["b", "a", "c"], State.DONE)


def test_only_the_attempt_that_holds_the_step_saves(work):
    job = job_of("a")
    presumed_dead = claim_next(Queue.MEDIA)
    Step.objects.update(heartbeat_at=timezone.now() - timedelta(minutes=1))
    worker.sweep()
    successor = claim_next(Queue.MEDIA)

    run(presumed_dead)
    run(successor)

    assert (saved, state_of(job)) == (["a"], State.DONE)
    assert [default_storage.exists(name) for name in stored] == [False, True]


def test_a_step_with_a_fresh_heartbeat_is_left_alone():
    job_of("a")
    claim_next(Queue.MEDIA)
    worker.sweep()

    assert claim_next(Queue.MEDIA) is None


@pytest.mark.parametrize(
    ("name", "tries", "reason"),
    [("explained", 1, "The tape is blank."), ("crash", 3, "surprise")],
)
def test_a_failure_has_a_reason_and_capped_tries(name, tries, reason, work):
    job, bystander = job_of([name]), job_of("b")
    work()

    assert (state_of(job), state_of(bystander)) == (State.FAILED, State.DONE)
    assert reason in job.error
    assert job.steps.get().attempts == tries


def test_a_full_disk_makes_a_job_wait_at_no_cost(work):
    job = job_of(["full"])
    work()

    assert (state_of(job), job.steps.get().attempts) == (State.RUNNING, 0)
    assert "disk is full" in job.error


@pytest.mark.parametrize(
    ("busy_with", "goes_to_cpu"), [(None, False), ("analysis", False), ("training", True)]
)
def test_analysis_goes_to_a_gpu_unless_that_is_training(busy_with, goes_to_cpu):
    gpu = Worker.objects.create(name="gpu", gpu="H100", queues=GPU_QUEUES, seen_at=timezone.now())
    job_of("a").steps.update(queue=Queue.ANALYSIS)
    if busy_with:
        job_of("b").steps.update(queue=busy_with, state=State.RUNNING, worker=gpu.name)

    assert claimable(Queue.ANALYSIS).exists() == goes_to_cpu
    gpu.delete()
    assert claimable(Queue.ANALYSIS).exists()


@pytest.mark.parametrize(("crashed", "state"), [(True, State.FAILED), (False, State.QUEUED)])
def test_crashes_use_up_tries_and_restarts_do_not(crashed, state):
    job = job_of("a")
    for _ in range(services.MAX_ATTEMPTS):
        claim_next(Queue.MEDIA)
        worker.retire(worker_name(), crashed=crashed)

    assert state_of(job) == state


def test_cancel_stops_and_retry_carries_on(contributor, work):
    job = job_of("ab", owner=contributor.user)
    run(claim_next(Queue.MEDIA))
    interrupted = claim_next(Queue.MEDIA)

    assert contributor.post(f"/api/v1/jobs/{job.pk}/cancel/").json()["state"] == "cancelled"
    run(interrupted)
    assert saved == ["a"]
    assert contributor.post(f"/api/v1/jobs/{job.pk}/cancel/").status_code == 409

    contributor.post(f"/api/v1/jobs/{job.pk}/retry/")
    work()
    assert (saved, state_of(job)) == (["a", "b"], State.DONE)


def test_short_work_goes_first_unless_told_otherwise(admin, work):
    jobs = [job_of(name) for name in "abc"]
    for job, seconds in zip(jobs, (3600, 7200, 10), strict=True):
        services.expect_duration(job, seconds)
    admin.post(f"/api/v1/jobs/{jobs[1].pk}/do-next/")
    work()

    assert saved == ["b", "c", "a"]


def test_a_contributor_leaves_others_jobs_alone(contributor, admin):
    job = job_of("a", owner=admin.user)

    assert contributor.post(f"/api/v1/jobs/{job.pk}/cancel/").status_code == 403


def test_the_page_says_why_a_job_failed(admin, work):
    job_of(["explained"])
    work()

    assert b"The tape is blank." in admin.get("/jobs/").content
