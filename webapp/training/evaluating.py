"""Scores a version on a folder per label, choosing among that folder's labels. Stores nothing."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from classifier.analysis.sound.model import SoundModel
from classifier.arrays import Floats, unit_length
from classifier.backbones.encoder import shared_encoder
from classifier.errors import ExplainedError
from classifier.exchange.folders import ROOTED, files_under, places_of
from classifier.media.clips import read_clip
from classifier.media.samples import sample_file
from classifier.recipes.head import NEUTRAL, OTHER
from classifier.recipes.model import Model
from webapp.common.errors import RefusedError
from webapp.labelling.unpacking import UNLABELLED_FOLDER, means_none
from webapp.taxonomy.editing import label_named
from webapp.taxonomy.listening import load_listener
from webapp.taxonomy.loading import load_model
from webapp.taxonomy.models import ModelVersion
from webapp.training.report import Cell, Report


def evaluate(
    folder: Path,
    version: ModelVersion,
    progress: Callable[[float], None],
    on_bad_file: Callable[[str, str], None],
) -> Report:
    model = load_listener(version) if version.listens else load_model(version)
    files = _labelled_files(folder)
    answers = {name: _answer_named(name, version, model) for name in sorted(set(files.values()))}
    columns = dict(sorted(answers.values()))
    slugs, counts = list(columns), Counter[Cell]()
    for done, (path, name) in enumerate(files.items()):
        progress(done / len(files))
        try:
            scores = _scores(path, model)
        except (ExplainedError, OSError) as error:
            on_bad_file(str(path), str(error))
        else:
            guess = np.argmax([scores[each].sum() for each in columns.values()])
            counts[slugs.index(answers[name][0]), int(guess)] += 1
    if not counts:
        raise RefusedError(f"None of the files in {folder} is of a kind that {version} takes.")
    return Report(slugs, slugs, counts)


def _labelled_files(folder: Path) -> dict[Path, str]:
    """Of a data set that is split into folders, the part that an import would hold out."""
    found = dict(files_under(folder))
    places = places_of([ROOTED + name for name in found], lambda name: True)
    split = next((s for s in ("test", "val") if any(p.split == s for p in places)), None)
    files = {
        path: place.label
        for path, place in zip(found.values(), places, strict=True)
        if place.label not in ("", UNLABELLED_FOLDER) and split in (None, place.split)
    }
    if not files:
        raise RefusedError(f"{folder} should hold a folder of examples for each label.")
    return files


def _answer_named(
    name: str, version: ModelVersion, model: Model | SoundModel
) -> tuple[str, list[int]]:
    """Its slug, and its columns in the model's scores."""
    label = label_named(version.facet, name)
    if label and not label.retired:
        return label.slug, [model.labels.index(str(label.pk))]
    if means_none(version.facet, name):
        return name, [OTHER, NEUTRAL]
    slugs = ", ".join(version.facet.labels.filter(retired=False).values_list("slug", flat=True))
    raise RefusedError(f'{version} has no label for the folder "{name}". Its labels are: {slugs}.')


def _scores(path: Path, model: Model | SoundModel) -> Floats:
    with path.open("rb") as file:
        sample = sample_file(file, listens=isinstance(model, SoundModel))
        if isinstance(model, SoundModel):
            if sample.sound is None:
                raise ExplainedError("This is a photo, and this model listens to sounds.")
            return np.asarray(model.opinions_of([sample.sound])[0])
        if sample.kind == "sound" or (model.window and sample.kind != "clip"):
            wanted = "clips" if model.window else "pictures"
            raise ExplainedError(f"This is a {sample.kind}, and this model looks at {wanted}.")
        embeddings, seen = shared_encoder().pictures(sample.pictures), sample.pictures
        if model.window:
            embeddings, seen = (
                unit_length(embeddings.mean(axis=0))[None],
                [read_clip(file, None, None)],
            )
    scores = model.probabilities(embeddings, seen.__getitem__, only_among_labels=True)
    return np.asarray(scores.mean(axis=0))
