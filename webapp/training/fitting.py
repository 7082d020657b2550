"""Gives a run's examples to its recipe."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np

from classifier.analysis.sound import frames as sound
from classifier.backbones.encoder import shared_encoder
from classifier.recipes import listeners
from classifier.recipes.catalogue import RECIPES
from classifier.recipes.head import Head
from classifier.recipes.sound_training import SoundSet
from webapp.common.errors import RefusedError
from webapp.labelling.frames import Frames, Guess, best_of
from webapp.labelling.guessing import sounds_of
from webapp.taxonomy.listening import shipped_as
from webapp.taxonomy.loading import descriptions_of, untrained_model
from webapp.taxonomy.models import LEARNED, LISTENER
from webapp.training import filtering, launching, snapshot
from webapp.training.models import Run
from webapp.training.monitor import RunMonitor

NO_LABEL = "none"


@dataclass(frozen=True)
class Fit:
    files: dict[str, bytes | Path]
    encoder: str
    rows: int
    second_opinions: dict[int, Guess]
    """For its examples, by fits that never saw them, so that mistakes stand out."""
    descriptions: dict[str, list[str]] = field(default_factory=dict)
    window: float | None = None


def fit_sounds(run: Run, monitor: RunMonitor) -> Fit:
    recipe, sounds = RECIPES[run.recipe], sounds_of(run.facet.examples.exclude(split=""))
    run.fitted = [row for row in snapshot.take(run.facet, recipe.takes) if row[0] in sounds]
    _start(run, monitor)
    ids, answers, families, _ = zip(*run.fitted, strict=True)
    taught = list(dict.fromkeys(answers))
    examples = SoundSet(
        labels=tuple(str(answer or NO_LABEL) for answer in taught),
        sounds=[sounds[pk] for pk in ids],
        targets=np.array([*map(taught.index, answers)]),
        families=np.array(families),
        shipped_as=shipped_as(run.facet_id),
    )
    trained = recipe.load().train(examples, run.recipe_settings, monitor)
    opinions = best_of(np.array(ids), trained.second_opinions, taught) if len(taught) > 1 else {}
    return Fit({LISTENER: listeners.to_bytes(trained.listener)}, sound.FORMAT, len(ids), opinions)


def fit_pictures(run: Run, monitor: RunMonitor) -> Fit:
    facet, recipe = run.facet, RECIPES[run.recipe]
    descriptions = {str(label.pk): descriptions_of(label) for label in facet.labels.all()}
    described = untrained_model(facet).described
    frames = _frames_to_fit(run, described, monitor)
    frames = frames.pooled() if recipe.watches else frames
    examples = snapshot.training_set(run.fitted, frames, described, recipe.watches)
    monitor.progress(0, "Starting Keras")
    trained = recipe.train(examples, run.recipe_settings, monitor)
    labelled, taught = frames.only(examples.classes[frames.firsts] >= 0), trained.learned.labels
    opinions = best_of(labelled.ids, labelled.means(trained.second_opinions), [*map(int, taught)])
    return Fit(
        files={LEARNED: trained.learned.to_bytes(), **{path.name: path for path in trained.files}},
        encoder=shared_encoder().id,
        rows=len(frames.embeddings),
        second_opinions=opinions if len(taught) > 1 else {},
        descriptions={key: descriptions[key] for key in taught},
        window=snapshot.typical_seconds(facet, run.fitted) if recipe.watches else None,
    )


def _frames_to_fit(run: Run, described: Head, monitor: RunMonitor) -> Frames:
    """A run that resumes keeps its examples, since its cache and checkpoint were made of them."""
    if run.fitted:
        frames = snapshot.frames_of(run.facet, run.fitted)
        if snapshot.is_intact(run.fitted, frames, described):
            return frames
    recipe = RECIPES[run.recipe]
    taken = snapshot.take(run.facet, recipe.takes)
    frames = snapshot.frames_of(run.facet, taken)
    present = set(frames.ids.tolist())
    run.fitted = [row for row in taken if row[0] in present]
    if run.similarity_filter and run.fitted:
        run.left_out = filtering.left_out(
            run.fitted, frames, described, run.similarity_filter,
            lambda share: monitor.progress(0, "Comparing the examples"),
        )  # fmt: skip
        kept = ~np.isin(frames.ids, run.left_out)
        frames, run.fitted = frames.only(kept), list(compress(run.fitted, kept))
    _start(run, monitor)
    return frames


def _start(run: Run, monitor: RunMonitor) -> None:
    by_label = Counter(row[1] for row in run.fitted)
    if reason := launching.shortage(run.facet, RECIPES[run.recipe], by_label):
        raise RefusedError(reason)
    monitor.start_afresh()
