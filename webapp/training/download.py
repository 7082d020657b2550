"""A version as files that load without Sideline."""

import inspect
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from classifier.backbones.presets import SIGLIP2
from classifier.exchange.archives import write_archive
from classifier.recipes.catalogue import RECIPES
from classifier.recipes.listeners import to_bytes
from webapp.common.serving import read_blocks
from webapp.taxonomy.listening import load_listener
from webapp.taxonomy.loading import load_model
from webapp.taxonomy.models import LISTENER, NETWORK, ModelVersion

Files = list[tuple[str, Iterable[bytes]]]


def download(version: ModelVersion) -> Iterator[bytes]:
    slugs = {str(label.pk): label.slug for label in version.facet.labels.all()}
    about: dict[str, Any] = {
        "facet": version.facet.slug,
        "version": version.number,
        "recipe": version.recipe,
        "settings": version.settings,
        "scores": version.scores,
    }
    files = (_listening if version.listens else _looking)(version, slugs, about)
    text = json.dumps(about, indent=2, ensure_ascii=False).encode()
    return write_archive([("model.json", [text]), *files])


def _listening(version: ModelVersion, slugs: dict[str, str], about: dict[str, Any]) -> Files:
    model = load_listener(version)
    keys = (model.now_called.get(label, "") for label in model.listener.labels)
    about["listener"] = {
        "input": "`classifier.recipes.listeners.from_bytes` loads it without a server. It takes "
        "`in_seconds(frames_of(samples))`, from `classifier.analysis.sound`, of 16 kHz mono sound.",
        "columns": [slugs.get(key, "_none") for key in keys],
    }
    return [(LISTENER, [to_bytes(model.listener)])]


def _looking(version: ModelVersion, slugs: dict[str, str], about: dict[str, Any]) -> Files:
    model = load_model(version, with_network=False)
    about["head"] = {
        "input": f"The unit-length image embedding of {SIGLIP2.repository}, with the whole "
        f"picture resized to {SIGLIP2.picture_side} pixels square by bilinear filtering.",
        "columns": [*(slugs[key] for key in model.labels), "_none", "_neutral"],
    }
    arrays = io.BytesIO()
    np.savez(arrays, allow_pickle=False, **model.as_arrays())
    files: Files = [("head.npz", [arrays.getvalue()])]
    if version.has_network and model.learned:
        about["network"] = {
            "input": inspect.getdoc(RECIPES[version.recipe].prepare),
            "seconds_of_video": version.window,
            "columns": [slugs[key] for key in model.learned.labels],
        }
        files.append((NETWORK, read_blocks(version.files[NETWORK])))
    return files
