"""Turns an import's items into examples, a few at a time."""

import hashlib
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from classifier.media.samples import sample_file
from webapp.common.storage import delete_after_commit
from webapp.jobs.runner import Attempt
from webapp.labelling import adding, footage
from webapp.labelling.adding import Prepared
from webapp.labelling.fetching import fetch
from webapp.labelling.models import Answer, Example, ExampleImport, ImportItem, Outcome
from webapp.labelling.unpacking import Sources, rejecting
from webapp.library.intake import clean_filename
from webapp.taxonomy.services import labels_by_key, locked

DOWNLOADS_AT_ONCE = 8


def take(attempt: Attempt, batch: ExampleImport, items: list[ImportItem]) -> None:
    found: list[tuple[ImportItem, str, Prepared | None]] = []
    pool = ThreadPoolExecutor(DOWNLOADS_AT_ONCE)
    with Sources() as sources, attempt.scratch() as scratch, pool:
        downloads = {url: pool.submit(fetch, url) for url in {i.url for i in items if i.url}}
        for done, item in enumerate(items):
            attempt.progress(done / len(items))
            with rejecting(item):
                path = scratch / str(item.pk)
                found.append((item, *_read(attempt, batch, item, sources, downloads, path)))
    with attempt.commit():
        examples, labels = locked(batch.facet_id).examples, labels_by_key(batch.facet_id)
        for item, identity, prepared in found:
            item.label = labels.get(str(item.label_id))  # It may have been merged meanwhile.
            if existing := examples.filter(identity=identity).first():
                _note_duplicate(item, existing, batch)
                if prepared:
                    delete_after_commit([prepared.example.file, prepared.example.pictures])
            elif prepared:
                _add(item, prepared, batch)
            else:
                item.outcome, item.reason = Outcome.REJECTED, "Its twin was deleted meanwhile."
        ImportItem.objects.bulk_update(items, ["outcome", "reason"])


def _read(
    attempt: Attempt,
    batch: ExampleImport,
    item: ImportItem,
    sources: Sources,
    downloads: dict[str, Future[bytes]],
    path: Path,
) -> tuple[str, Prepared | None]:
    """Its identity, and the example unless that is known already."""
    if item.video:
        example = footage.example_of(batch.facet, item.video, item.start, item.end)
        return example.identity, footage.prepare(attempt, example, item.video)
    with path.open("w+b") as file:
        file.write(downloads[item.url].result()) if item.url else sources.copy(item, file)
        file.seek(0)
        origin = hashlib.file_digest(file, "sha256").hexdigest()
        identity = adding.identity_of(origin, item.start, item.end)
        if batch.facet.examples.filter(identity=identity).exists():
            return identity, None
        sample = sample_file(file, item.start, item.end, listens=batch.facet.listens)
    example = Example(
        facet=batch.facet,
        kind=sample.kind,
        name=clean_filename(item.path.partition("?")[0] if item.url else item.path),
        identity=identity,
        origin=origin,
        start=item.start,
        end=item.end,
        seconds=sample.seconds,
        plays_as=sample.plays_as,
        file=attempt.store(f"{adding.folder_for(origin)}/original.bin", path),
    )
    return identity, adding.prepare(attempt, example, sample.pictures, sound=sample.sound)


def _add(item: ImportItem, prepared: Prepared, batch: ExampleImport) -> None:
    example, item.outcome = prepared.example, Outcome.ADDED
    example.batch, example.split, example.split_was_given = batch, item.split, bool(item.split)
    example.answer, example.label = item.answer, item.label
    example.answered_by = batch.owner if item.answer != Answer.UNLABELLED else None
    if example.file and example.start is not None:
        spans = batch.facet.examples.filter(origin=example.origin).exclude(file="")
        if shared := spans.values_list("file", flat=True).first():
            delete_after_commit([example.file])
            example.file = shared
    prepared.save()


def _note_duplicate(item: ImportItem, existing: Example, batch: ExampleImport) -> None:
    item.outcome = Outcome.DUPLICATE
    if item.answer == Answer.UNLABELLED:
        return
    if existing.answer == Answer.UNLABELLED:
        fields = adding.answer_fields(item.answer, item.label, batch.owner)
        Example.objects.filter(pk=existing.pk).update(**fields)
    elif (existing.answer, existing.label) != (item.answer, item.label):
        known_as = existing.label or existing.get_answer_display()
        item.reason = f'It is here already as "{known_as}", and stays so.'
