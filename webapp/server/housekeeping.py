"""What every web server and worker does for its own machine, which may share no disk."""

import logging
import os
import shutil
import time
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from webapp.common.errors import RefusedError
from webapp.jobs.models import Step
from webapp.jobs.repeating import repeat
from webapp.jobs.runner import scratch_name
from webapp.library.models import Upload
from webapp.server.database import refuse_newer

DAY = timedelta(days=1).total_seconds()
logger = logging.getLogger(__name__)


def start() -> None:
    repeat(sweep_this_machine, 60)
    repeat(leave_if_outdated, 60)


def sweep_this_machine() -> None:
    """Removes what killed processes left behind."""
    scratch, staged = list(settings.SCRATCH.iterdir()), list(settings.UPLOAD_STAGING.iterdir())
    claimed = {
        scratch_name(claim)
        for claim in Step.objects.exclude(claim=None).values_list("claim", flat=True)
        if claim
    }
    uploads = {pk.hex for pk in Upload.objects.values_list("pk", flat=True)}
    for path in [*scratch, *(each for each in staged if each.stem not in uploads)]:
        with suppress(FileNotFoundError):
            is_a_steps, owner = path.name.startswith("step-"), path.name.rpartition("-")[0]
            is_spent = (
                owner not in claimed if is_a_steps else time.time() - path.stat().st_mtime > DAY
            )
            if is_spent:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def leave_if_outdated() -> None:
    """Another machine may upgrade the database while this one runs."""
    executor = MigrationExecutor(connection)
    try:
        refuse_newer(executor, executor.loader.applied_migrations, "This library")
    except RefusedError as error:
        logger.error("%s", error)
        os._exit(1)
