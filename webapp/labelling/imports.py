"""An import of examples, as its sender sees it: begin it, add files, start it, undo it."""

import uuid
from collections import Counter
from datetime import timedelta
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from classifier.exchange.folders import is_side_file
from webapp.accounts.models import User
from webapp.accounts.record import record
from webapp.common.errors import ConflictError, RefusedError
from webapp.common.storage import delete_after_commit, delete_folder
from webapp.jobs import services as jobs
from webapp.jobs.announcements import announce
from webapp.jobs.models import Job, Queue, State
from webapp.jobs.registry import Planned
from webapp.labelling.models import Example, ExampleImport, ImportItem, Outcome

KEPT_FOR = timedelta(days=7)


def printable(path: str) -> str:
    return "".join(c for c in path.encode(errors="replace").decode() if c >= " ")[-2000:]


def add_file(*, batch: ExampleImport, path: str, file: File[Any]) -> None:
    if batch.job_id:
        raise ConflictError("This import has started. Begin another for more files.")
    if not is_side_file(path):
        source = default_storage.save(f"{batch.folder}/{uuid.uuid4().hex}", file)
        batch.items.create(path=printable(path), source=source)


@transaction.atomic
def start(batch: ExampleImport) -> Job:
    if not ExampleImport.objects.filter(pk=batch.pk, job=None).update(job=None):
        raise ConflictError("This import has started already.")
    if not batch.items.exists():
        raise RefusedError("There are no files in this import.")
    batch.job = job = jobs.start_job(
        kind="examples",
        subject=batch.subject,
        title=f"{batch.name} for {batch.facet}"[:300],
        link=batch.facet.get_absolute_url(),
        owner=batch.owner,
        phases=[[Planned("examples.unpack", Queue.ANALYSIS, {"batch_id": batch.pk})]],
    )
    batch.save(update_fields=["job"])
    return job


def tallies(batches: list[ExampleImport]) -> dict[int, dict[str, int]]:
    rows = ImportItem.objects.filter(batch__in=batches).order_by().values_list("batch", "outcome")
    counts = Counter({(pk, outcome): n for pk, outcome, n in rows.annotate(Count("batch"))})
    names = {
        "added": Outcome.ADDED, "duplicates": Outcome.DUPLICATE, "rejected": Outcome.REJECTED,
        "waiting": Outcome.WAITING,
    }  # fmt: skip
    return {b.pk: {name: counts[b.pk, each] for name, each in names.items()} for b in batches}


@transaction.atomic
def undo(batch: ExampleImport, by: User | None = None) -> None:
    """Deletes the examples that it added. Versions that were trained on them stay."""
    jobs.cancel_all(batch.subject)
    stored = list(batch.examples.values_list("file", "pictures"))
    if stored:
        record(by, f"deleted the {len(stored)} examples of the import", batch)
    batch.examples.all().delete()
    # Spans of one file share it.
    in_use = set(Example.objects.filter(facet=batch.facet_id).values_list("file", flat=True))
    delete_after_commit({name for names in stored for name in names} - in_use)
    delete_after_commit([f"{batch.folder}/"])
    announce(batch.facet.subject)
    batch.delete()


def forget_abandoned() -> None:
    old = ExampleImport.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    for batch in old.filter(job=None):
        undo(batch)
    for batch in old.filter(job__state=State.CANCELLED):
        delete_folder(batch.folder)
