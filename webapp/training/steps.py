from datetime import timedelta

from django.utils import timezone

from classifier.recipes.catalogue import QUICK
from webapp.common.storage import delete_folder
from webapp.jobs.models import STOPPED, Queue
from webapp.jobs.registry import chore, step, warm_up
from webapp.jobs.runner import Attempt
from webapp.taxonomy.models import ModelVersion
from webapp.training import promotion, running
from webapp.training.models import Run

RESUMABLE_FOR = timedelta(days=7)


@warm_up(Queue.TRAINING, on_demand=True)
def load_keras() -> None:
    QUICK.load()


@step("training.train", activity="Gathering the examples")
def train(attempt: Attempt, run_id: int) -> None:
    running.train(attempt, Run.objects.get(pk=run_id))


@step("training.promote", activity="Comparing with the live version")
def promote(attempt: Attempt, run_id: int) -> None:
    version = ModelVersion.objects.get(run=run_id)
    try:
        rival = promotion.vet(version)
    except promotion.WorseError as error:
        with attempt.commit(result=str(error)):
            return
    with attempt.commit():
        promotion.replace(rival=rival, version=version, owner=attempt.job.owner)


@chore
def forget_old_checkpoints() -> None:
    old = Run.objects.light().filter(job__finished_at__lt=timezone.now() - RESUMABLE_FOR)
    for run in old.filter(job__state__in=STOPPED).exclude(checkpoint=""):
        Run.objects.filter(pk=run.pk).update(checkpoint="")
        delete_folder(f"{run.folder}/checkpoints")
