"""A facet's examples as a ZIP archive: a folder for each label, and a CSV file."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from scipy.io import wavfile

from classifier.exchange.archives import write_archive
from classifier.exchange.sheets import write_rows
from classifier.media.container import MediaError
from classifier.media.listening import read_sound
from webapp.accounts.models import User
from webapp.common.serving import read_blocks, read_part
from webapp.labelling.frames import open_source, place_of_picture
from webapp.labelling.models import Answer, Example, Kind
from webapp.labelling.unpacking import NONE_FOLDER, SHEET, UNLABELLED_FOLDER
from webapp.taxonomy.models import Facet

WAV_RATE = 48_000
File = tuple[str, Iterable[bytes]]


def export_examples(facet: Facet, user: User) -> Iterator[bytes]:
    wanted = facet.examples.visible_to(user).exclude(answer=Answer.REJECTED)
    rows = [["File", "Label", "Split", "Kind", "Family", "Video", "Start", "End"]]
    files: list[File] = []
    for example in wanted.select_related("label", "video").order_by("pk").iterator(2000):
        for name, blocks in _files_of(example):
            files.append((name, blocks))
            label = example.label.name if example.label else ""
            numbers = (example.family, example.video_id, example.start, example.end)
            details = ["" if number is None else str(number) for number in numbers]
            rows.append([name, label, example.split, example.kind, *details])
    return write_archive([(SHEET, [write_rows(rows)]), *files])


def _files_of(example: Example) -> Iterator[File]:
    """A span of a video is written as its sampled frames, since the rest may show other things."""
    other = NONE_FOLDER if example.answer == Answer.NONE else UNLABELLED_FOLDER
    safe = re.sub(r'[\\/:*?"<>|]', "_", example.name).encode()[-120:].decode(errors="ignore")
    name = f"{example.label.slug if example.label else other}/{example.pk}-{safe}"
    is_span = example.kind != Kind.FRAME and (example.start is not None or not example.file)
    if is_span and example.kind == Kind.SOUND:
        yield f"{PurePosixPath(name).with_suffix('')}.wav", _as_wav(example)
        return
    if not is_span:
        yield name + ".jpg" * (example.kind == Kind.FRAME), read_blocks(example.file)
        return
    for index in range(len(example.picture_sizes)):
        place = place_of_picture(example.pictures, example.picture_sizes, index)
        yield f"{PurePosixPath(name).with_suffix('')}-{index + 1}.jpg", _later(place)


def _as_wav(example: Example) -> Iterator[bytes]:
    wav = io.BytesIO()
    with suppress(MediaError), open_source(example) as file:
        wavfile.write(wav, WAV_RATE, read_sound(file, WAV_RATE, example.start, example.end))
    yield wav.getvalue()


def _later(place: tuple[str, int, int]) -> Iterator[bytes]:
    yield read_part(*place)
