"""Examples from the library's videos: chosen frames and spans, and corrections of the sport."""

from pathlib import PurePosixPath

from classifier.analysis.sprites import to_jpeg
from classifier.backbones.encoder import shared_encoder
from classifier.media.samples import frame_at, sample_sound, sample_span, shrunk
from classifier.recipes.head import NEUTRAL
from webapp.accounts.models import User
from webapp.common.storage import delete_after_commit
from webapp.jobs.runner import Attempt
from webapp.labelling import adding
from webapp.labelling.adding import Prepared
from webapp.labelling.models import Answer, Example, Kind
from webapp.library.models import Video
from webapp.library.playback import open_seekable
from webapp.taxonomy.loading import untrained_model
from webapp.taxonomy.models import Facet, Label


def example_of(facet: Facet, video: Video, start: float | None, end: float | None) -> Example:
    """Unsaved. A start alone is a frame, and no times at all are the whole video."""
    kind = Kind.FRAME if start is not None and end is None else Kind.CLIP
    if facet.listens and start is not None and end is None:
        start, end = max(0.0, start - 0.5), start + 0.5
    return Example(
        facet=facet,
        kind=Kind.SOUND if facet.listens else kind,
        name=PurePosixPath(video.filename).stem or video.filename,
        identity=adding.identity_of(video.subject, start, end),
        origin=video.subject,
        video=video,
        start=start,
        end=end,
        seconds=end - (start or 0) if end else video.duration,
    )


def prepare(attempt: Attempt, example: Example, video: Video) -> Prepared:
    with open_seekable(video) as file:
        if example.kind == Kind.SOUND:
            sample = sample_sound(file, example.start, example.end)
            return adding.prepare(attempt, example, sample.pictures, sound=sample.sound)
        if example.kind == Kind.FRAME:
            frame = frame_at(file, example.start or 0)
            jpeg = to_jpeg(frame, quality=92)
            example.file = attempt.store(f"{video.folder}/examples/frame.jpg", jpeg)
            return adding.prepare(attempt, example, [shrunk(frame)])
        pictures = sample_span(file, example.start, example.end)
    embeddings = shared_encoder().pictures(pictures)
    if example.start is None:
        # An answer for a whole programme isn't about its titles and studio talk.
        neutral = untrained_model(example.facet).probabilities(embeddings, pictures.__getitem__)
        if telling := [n for n, score in enumerate(neutral[:, NEUTRAL]) if score < 0.5]:
            pictures, embeddings = [pictures[n] for n in telling], embeddings[telling]
    return adding.prepare(attempt, example, pictures, embeddings)


def save(
    example: Example, prepared: Prepared | None, answer: str, label: Label | None, by: User | None
) -> None:
    """The facet must be locked. One that is there already gets the new answer."""
    same = example.facet.examples.filter(identity=example.identity)
    if prepared and same.exists():
        delete_after_commit([example.file, example.pictures])
    elif prepared:
        prepared.save()
    label = Label.objects.get(pk=label.pk) if label else None
    same.update(**adding.answer_fields(answer, label and (label.merged_into or label), by))


def forget(example: Example) -> None:
    same = example.facet.examples.filter(identity=example.identity)
    delete_after_commit(same.values_list("pictures", flat=True))
    same.delete()


def answer_of(label: Label | None) -> Answer:
    return Answer.LABELLED if label else Answer.NONE
