"""Checks a run's settings against the limits that its recipe states."""

from collections.abc import Mapping
from dataclasses import fields, replace
from math import isfinite
from typing import Any

from rest_framework import serializers

from classifier.recipes.catalogue import Recipe
from webapp.common.errors import RefusedError

CHECKERS = {
    bool: serializers.BooleanField,
    int: serializers.IntegerField,
    float: serializers.FloatField,
    str: serializers.ChoiceField,
}


def settings_for(recipe: Recipe, preset: str, changes: Mapping[str, Any]) -> Any:
    if preset not in recipe.presets:
        raise RefusedError(f"The presets of {recipe.name} are: {', '.join(recipe.presets)}.")
    known, checked = {each.name: each for each in fields(recipe.defaults)}, {}
    for name, value in changes.items():
        if name not in known:
            raise RefusedError(
                f'{recipe.name} has no setting "{name}". It has: {", ".join(known)}.'
            )
        checker = CHECKERS[type(known[name].default)](**known[name].metadata)
        try:
            checked[name] = checker.run_validation(value)
        except serializers.ValidationError as error:
            raise RefusedError(f"{checker.label}: {' '.join(map(str, error.detail))}") from error
        if isinstance(checked[name], float) and not isfinite(checked[name]):
            raise RefusedError(f"{checker.label}: A valid number is required.")
    return replace(recipe.presets[preset], **checked)


def described(settings: Any) -> list[dict[str, Any]]:
    """For a form or a list: each setting's name, value, type, label and limits."""
    return [
        {"name": f.name, "value": getattr(settings, f.name), "type": type(f.default).__name__}
        | dict(f.metadata)
        for f in fields(settings)
    ]
