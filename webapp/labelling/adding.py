"""Stores a new example, with its pictures and vectors."""

from dataclasses import dataclass
from typing import Any

from django.db.models import F

from classifier.analysis.copies import fingerprint
from classifier.analysis.sound import frames
from classifier.analysis.sprites import to_jpeg
from classifier.arrays import Floats, Picture
from classifier.backbones.encoder import shared_encoder
from webapp.jobs.runner import Attempt
from webapp.labelling.models import Answer, Example, Kind, Vectors


@dataclass(frozen=True)
class Prepared:
    """An example whose files are stored, to be saved in the step's commit."""

    example: Example
    vectors: Vectors

    def save(self) -> None:
        self.example.save()
        self.vectors.example = self.example
        self.vectors.save()


def identity_of(origin: str, start: float | None, end: float | None) -> str:
    return "@".join([origin, *(f"{time:.3f}" for time in (start, end) if time is not None)])


def prepare(
    attempt: Attempt,
    example: Example,
    pictures: list[Picture],
    embeddings: Floats | None = None,
    sound: frames.Frames | None = None,
) -> Prepared:
    jpegs = [to_jpeg(picture, quality=85) for picture in pictures]
    # A video's examples go when it does.
    folder = f"{example.video.folder}/examples" if example.video else folder_for(example.origin)
    example.pictures = attempt.store(f"{folder}/pictures.pack", b"".join(jpegs))
    example.picture_sizes = [len(jpeg) for jpeg in jpegs]
    if sound is not None:
        return Prepared(example, Vectors(encoder=frames.FORMAT, embeddings=sound.tobytes()))
    if embeddings is None:
        embeddings = shared_encoder().pictures(pictures)
    vectors = Vectors(
        encoder=shared_encoder().id,
        embeddings=embeddings.astype("<f2").tobytes(),
        fingerprint=fingerprint(pictures) if example.kind == Kind.CLIP else b"",
    )
    return Prepared(example, vectors)


def folder_for(content_hash: str) -> str:
    return f"examples/{content_hash[:2]}"


def answer_fields(answer: str, label: Any, author: Any) -> dict[str, Any]:
    """For `QuerySet.update`."""
    return {
        "answer": answer,
        "label": label if answer == Answer.LABELLED else None,
        "answered_by": author,
        "revision": F("revision") + 1,
    }
