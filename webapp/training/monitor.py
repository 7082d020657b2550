"""Keeps a recipe's progress and checkpoints, where viewers and the next attempt find them."""

import shutil
import time
import uuid
from dataclasses import asdict
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from classifier.recipes.training import Standing
from webapp.common.serving import read_part
from webapp.common.storage import delete_after_commit
from webapp.jobs.announcements import announce
from webapp.jobs.runner import Attempt
from webapp.training.models import Run

TRAINING_SHARE = 0.93
"""Of the job's progress. Scoring is the rest."""
REPORT_EVERY_SECONDS = 0.25


class RunMonitor:
    def __init__(self, attempt: Attempt, run: Run) -> None:
        self._attempt, self._run = attempt, run
        self._reported_at = 0.0

    @property
    def folder(self) -> Path:
        folder = settings.SCRATCH / f"run-{self._run.key.hex}"
        folder.mkdir(exist_ok=True)
        return Path(folder)

    def progress(self, share: float, activity: str) -> None:
        self.folder.touch()  # Or a long run's cache would be swept as abandoned.
        self._attempt.progress(share * TRAINING_SHARE, activity)

    def report(self, standing: Standing) -> None:
        self._run.standing = asdict(standing)
        # Epochs can take milliseconds. The next report holds the skipped ones.
        if time.monotonic() - self._reported_at >= REPORT_EVERY_SECONDS:
            self._save("standing")
            self._reported_at = time.monotonic()

    def save_checkpoint(self, content: bytes) -> None:
        name = f"{self._run.folder}/checkpoints/{uuid.uuid4().hex}.npz"
        older, self._run.checkpoint = self._run.checkpoint, name
        default_storage.save(name, ContentFile(content))
        self._save("checkpoint")
        delete_after_commit([older])

    def load_checkpoint(self) -> bytes | None:
        name = self._run.checkpoint
        return read_part(name, 0, -1) if name and default_storage.exists(name) else None

    def start_afresh(self) -> None:
        """Saves the run's examples, and drops whatever was made from others."""
        self.drop_cache()
        self._run.checkpoint, self._run.standing = "", {}
        self._save("fitted", "left_out", "checkpoint", "standing")

    def drop_cache(self) -> None:
        shutil.rmtree(self.folder)

    def _save(self, *fields: str) -> None:
        with self._attempt.midway():
            self._run.save(update_fields=fields)
            announce(self._run.subject)
