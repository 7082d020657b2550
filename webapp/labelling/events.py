"""People's verdicts on single events: accepting, correcting and deleting them."""

from typing import Any

from django.db import transaction

from webapp.accounts.models import User
from webapp.labelling import spans
from webapp.library.answers import standing_among
from webapp.library.models import Event, Source
from webapp.taxonomy.models import Label


@transaction.atomic
def correct(*, event: Event, author: User, label: Label | None = None, **changes: Any) -> Event:
    """It becomes the person's, so no later analysis changes it. Unchanged, it is accepted."""
    details = event.details | ({"note": changes.pop("note")} if "note" in changes else {})
    whole = Event(start=event.start, end=event.end)
    parts = [whole] if event.source == Source.PERSON or changes else _standing_parts(event)
    if changes and event.source != Source.PERSON:
        delete(event=event, author=author)
    made = [
        spans.label_span(
            video=event.video,
            facet=event.facet,
            label=label or event.label,
            author=author,
            replaces=event.pk,
            details=details,
            start=changes.get("start", part.start),
            end=changes.get("end", part.end),
        )
        for part in parts or [whole]
    ]
    return made[0]


@transaction.atomic
def delete(*, event: Event, author: User) -> None:
    """An automatic one is covered by a span without a label, so that it doesn't come back."""
    if event.source == Source.PERSON:
        spans.remove_span(event)
        return
    for part in _standing_parts(event):
        spans.label_span(
            video=event.video,
            facet=event.facet,
            label=None,
            start=part.start,
            end=part.end,
            author=author,
            teaches=False,
        )


def _standing_parts(event: Event) -> list[Event]:
    """What people said inside it stays as it is."""
    near = event.video.events.filter(facet=event.facet_id, start__lt=event.end, end__gt=event.start)
    parts = (each for each in standing_among(near) if each.pk == event.pk)
    return [each for each in parts if each.end - each.start >= spans.SHORTEST_SECONDS]
