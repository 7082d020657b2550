"""Makes a version's model. The labels that it didn't learn work from today's descriptions."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache, partial

from classifier.analysis.segments import Question
from classifier.backbones.encoder import shared_encoder
from classifier.backbones.network import ServedNetwork
from classifier.recipes.catalogue import QUICK, RECIPES
from classifier.recipes.descriptions import Descriptions, build_head
from classifier.recipes.learned import Learned
from classifier.recipes.model import Model
from webapp.common.errors import RefusedError
from webapp.common.serving import read_part
from webapp.taxonomy.listening import SHIPPED
from webapp.taxonomy.models import LEARNED, SPORT, Facet, Label, ModelVersion
from webapp.taxonomy.services import sports_by_label


def load_model(version: ModelVersion, *, with_network: bool = True) -> Model:
    if version.encoder not in ("", shared_encoder().id):
        raise RefusedError(f"{version} was trained on another backbone. Train a new version.")
    facet = Facet.objects.get(pk=version.facet_id)
    with_network = with_network and version.has_network
    network = [version.recipe, version.settings, version.window] if with_network else None
    return _model(_words(facet, version.descriptions), *map(json.dumps, (version.files, network)))


def questions_of(version: ModelVersion) -> Callable[[int | None], Question]:
    """Gives the question for a video of a sport, by that sport's id."""
    facet, model = Facet.objects.get(pk=version.facet_id), load_model(version)
    limits, unproven = sports_by_label(facet.pk), frozenset[str]()
    if facet.advice and model.learned:  # A template, whose descriptions aren't enough.
        taught = {model.merged.get(label, label) for label in model.learned.labels}
        unproven = frozenset(model.labels) - taught

    def for_sport(sport: int | None) -> Question:
        ruled_out = frozenset(str(pk) for pk, sports in limits.items() if sport not in sports)
        return Question(model, facet.slug == SPORT, facet.least_confidence, ruled_out, unproven)

    return for_sport


def untrained_model(facet: Facet) -> Model:
    return _model(_words(facet, {}), "{}", "null")


def descriptions_of(label: Label) -> list[str]:
    return list(label.descriptions or [label.name])


def _words(facet: Facet, as_learned: Mapping[str, list[str]]) -> str:
    """All that the model needs from the database, as a key to remember it by."""
    labels = list(facet.labels.order_by("pk"))
    texts: dict[str, list[str]] = {str(label.pk): [] for label in labels if not label.retired}
    if not texts:
        raise RefusedError(f'The facet "{facet.slug}" has no labels yet.')
    merged = {str(each.pk): str(each.merged_into_id) for each in labels if each.merged_into_id}
    for label in labels:
        key = str(label.pk)
        texts.get(merged.get(key, key), []).extend(as_learned.get(key) or descriptions_of(label))
    rare = [str(label.pk) for label in labels if label.rare]
    corrected = (each for each in labels if each.fitted and not each.fitted.startswith(SHIPPED))
    fitted = {str(label.pk): label.fitted for label in corrected}
    unlabelled = (facet.other_descriptions, facet.neutral_descriptions)
    return json.dumps([texts, *unlabelled, rare, fitted, merged])


@lru_cache(maxsize=16)
def _model(words: str, files: str, network: str) -> Model:
    *descriptions, merged = json.loads(words)
    described = build_head(Descriptions(*descriptions), shared_encoder())
    learned = Learned.from_bytes(_read(files, LEARNED)) if json.loads(files) else None
    name, settings, window = json.loads(network) or (QUICK.name, {}, None)
    if (recipe := RECIPES[name]).prepare is None:
        return Model(described, learned, merged=merged)
    prepare = partial(recipe.prepare, recipe.settings_from(settings))
    served = ServedNetwork(partial(_read, files), prepare, exact=recipe.is_exact)
    return Model(described, learned, served, window, merged)


def _read(files: str, name: str) -> bytes:
    return read_part(json.loads(files)[name], 0, -1)
