"""What a new library starts with."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from classifier.arrays import Floats


def sports_preset() -> dict[str, Any]:
    return _read("sports.toml")


def facets_preset() -> dict[str, Any]:
    return _read("facets.toml")


def fitted_correction(name: str) -> Floats:
    """Weights, then a bias, from benchmarks.fit_facets. `name` is FILE/LABEL."""
    file, _, label = name.partition("/")
    return fitted_arrays(file)[label]


@cache
def fitted_arrays(file: str) -> dict[str, Floats]:
    with files(__package__).joinpath("fitted", f"{file}.npz").open("rb") as opened:
        return {name: array.astype(np.float32) for name, array in np.load(opened).items()}


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))
