"""A run, on the worker: from the examples to a scored version."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from classifier.recipes.catalogue import RECIPES
from webapp.common.storage import delete_after_commit
from webapp.jobs.announcements import announce
from webapp.jobs.runner import Attempt
from webapp.labelling import settling
from webapp.labelling.guessing import guesses_of
from webapp.taxonomy.models import ModelVersion
from webapp.taxonomy.services import add_version
from webapp.training import launching, preview, snapshot
from webapp.training.fitting import fit_pictures, fit_sounds
from webapp.training.models import Run
from webapp.training.monitor import TRAINING_SHARE, RunMonitor

Tick = Callable[[], None]
"""Raises once the run is no longer wanted."""


def train(attempt: Attempt, run: Run) -> None:
    began, is_first_try = time.monotonic(), not run.fitted
    monitor, facet = RunMonitor(attempt, run), run.facet
    settling.settle(facet, partial(attempt.progress, 0))
    fit = (fit_sounds if RECIPES[run.recipe].listens else fit_pictures)(run, monitor)

    tick = partial(attempt.progress, TRAINING_SHARE, "Scoring")
    draft = ModelVersion(
        facet=facet,
        recipe=run.recipe,
        settings=run.settings,
        descriptions=fit.descriptions,
        files={name: attempt.store(f"{run.folder}/{name}", it) for name, it in fit.files.items()},
        encoder=fit.encoder,
        window=fit.window,
    )
    _score(run, draft, tick)
    if draft.has_network:
        run.library_answers = preview.answers_on_a_sample(draft, lambda share: tick())
    fitted = {row[0] for row in run.fitted}
    suggestions = guesses_of(draft, facet.examples.all(), but=fitted, with_network=False)
    rivals_run = _catch_up_live_network(run, tick)

    run.device = launching.this_computer().device
    run.seconds, run.checkpoint = time.monotonic() - began, ""
    if is_first_try:
        run.pace = run.seconds / sum(run.recipe_settings.cost(fit.rows))
    with attempt.commit():
        run.version = add_version(draft)
        run.save()
        if rivals_run:
            rivals_run.save(update_fields=["predictions"])
        settling.save_suggestions(suggestions | fit.second_opinions)
        announce(run.subject)
        delete_after_commit([f"{run.folder}/checkpoints/"])
    monitor.drop_cache()


def _score(run: Run, draft: ModelVersion, tick: Tick) -> None:
    """With every label and "none" in play, as in the library."""
    examples = snapshot.unseen_by(run.facet, [run.fitted])
    guesses = guesses_of(draft, snapshot.held_out(run.facet, draft.takes), tick=tick)
    run.held_out = [(pk, truth, guesses[pk][0]) for pk, truth, _ in examples if pk in guesses]
    if draft.has_network:
        run.predictions = {pk: guess for pk, (guess, _) in guesses.items()}
    right = [truth == guess for _, truth, guess in run.held_out]
    accuracy = float(np.mean(right)) if right else None
    draft.scores = {"accuracy": accuracy, "examples": len(run.fitted), "held_out": len(right)}
    draft.scores["too_alike"] = len(guesses) - len(right)


def _catch_up_live_network(run: Run, tick: Tick) -> Run | None:
    """Runs it on examples that were held out after its time, which a web page is too slow for."""
    rivals_run = Run.objects.filter(version__live_for=run.facet).first()
    if not (rivals_run and rivals_run.version and rivals_run.version.has_network):
        return None
    examples, known = snapshot.held_out(run.facet, rivals_run.version.takes), rivals_run.predictions
    guesses = guesses_of(rivals_run.version, examples, but={*map(int, known)}, tick=tick)
    rivals_run.predictions |= {str(pk): guess for pk, (guess, _) in guesses.items()}
    return rivals_run
