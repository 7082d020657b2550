"""What a version says of examples, whether it looks or listens."""

from collections.abc import Callable, Collection

import numpy as np
from django.db.models import QuerySet

from classifier.analysis.sound import frames as sound
from classifier.recipes.head import NEUTRAL
from webapp.labelling.frames import Frames, Guess, best_of
from webapp.labelling.models import Example, Vectors
from webapp.taxonomy.listening import load_listener
from webapp.taxonomy.loading import load_model
from webapp.taxonomy.models import ModelVersion


def guesses_of(
    version: ModelVersion,
    examples: QuerySet[Example],
    *,
    but: Collection[int] = (),
    with_network: bool = True,
    tick: Callable[[], None] = lambda: None,
) -> dict[int, Guess]:
    """For the examples that are of the version's kind."""
    if version.listens:
        sounds = {pk: each for pk, each in sounds_of(examples).items() if pk not in but}
        if not sounds:
            return {}
        model = load_listener(version)
        scores = model.opinions_of(list(sounds.values()))[:, :NEUTRAL]
        return best_of(np.array(list(sounds)), scores, [*map(int, model.labels), None])
    frames = Frames.of(examples)
    frames = frames.only(~np.isin(frames.ids, list(but))) if but else frames
    if not len(frames.ids):
        return {}
    return frames.guesses(load_model(version, with_network=with_network), tick)


def sounds_of(examples: QuerySet[Example]) -> dict[int, sound.Frames]:
    stored = Vectors.objects.filter(example__in=examples, encoder=sound.FORMAT).order_by("example")
    return {
        pk: np.frombuffer(content, np.uint8).reshape(-1, sound.WIDTH)
        for pk, content in stored.values_list("example", "embeddings")
    }
