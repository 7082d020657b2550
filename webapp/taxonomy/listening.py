"""Makes the model of a version that listens."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from classifier.analysis.sound import frames
from classifier.analysis.sound.model import SoundModel
from classifier.analysis.voting import Verdict
from classifier.recipes import listeners
from webapp.common.errors import RefusedError
from webapp.common.serving import read_part
from webapp.taxonomy.models import LISTENER, Label, ModelVersion
from webapp.taxonomy.services import labels_by_key

SHIPPED = "sound/"


def load_listener(version: ModelVersion) -> SoundModel:
    if version.encoder not in ("", frames.FORMAT):
        raise RefusedError(f"{version} was trained on other sound features. Train a new version.")
    in_use = {
        key: str(each.pk)
        for key, each in labels_by_key(version.facet_id).items()
        if not each.retired
    }
    labels, shipped = tuple(dict.fromkeys(in_use.values())), shipped_as(version.facet_id)
    if version.files:
        return SoundModel(labels, _stored(version.files[LISTENER]), in_use, shipped.get("hit"))
    return SoundModel(labels, listeners.shipped(version.recipe), shipped, shipped.get("hit"))


def for_sport(heard: Verdict, limits: Mapping[int, set[int]], sport: int | None) -> Verdict:
    """Without the labels that are limited to other sports."""
    spans = [span for span in heard.spans if sport in limits.get(int(span.label), {sport})]
    return replace(heard, spans=spans)


def shipped_as(facet_id: int) -> dict[str, str]:
    """For each label of the shipped models that this facet has in use, its key."""
    now = labels_by_key(facet_id)
    began_as = Label.objects.filter(facet=facet_id, fitted__startswith=SHIPPED)
    pairs = ((each.fitted.removeprefix(SHIPPED), now[str(each.pk)]) for each in began_as)
    return {name: str(label.pk) for name, label in pairs if not label.retired}


@lru_cache(maxsize=8)
def _stored(name: str) -> listeners.Listener:
    return listeners.from_bytes(read_part(name, 0, -1))
