from django.apps.registry import Apps
from django.db import migrations

from classifier.recipes.presets import facets_preset


def add_facets(apps: Apps, schema_editor: object) -> None:
    facets = apps.get_model("taxonomy", "Facet").objects
    sports = facets.get(slug="sport").labels
    for slug, preset in facets_preset().items():
        labels, limited_to = preset.pop("labels"), preset.pop("sports", [])
        is_live, fitted = preset.pop("live", False), preset.pop("fitted", "")
        facet = facets.create(slug=slug, **preset)
        facet.sports.set(sports.filter(slug__in=limited_to))
        for name, fields in labels.items():
            limited_to = fields.pop("sports", [])
            label = facet.labels.create(slug=name, fitted=fitted and f"{fitted}/{name}", **fields)
            label.sports.set(sports.filter(slug__in=limited_to))
        recipe = "sound-svm" if slug == "sound" else "descriptions"
        version = facet.versions.create(number=1, recipe=recipe)
        facet.live_version = version if is_live else None
        facet.save()


class Migration(migrations.Migration):
    dependencies = [("taxonomy", "0002_sports")]
    operations = [migrations.RunPython(add_facets)]
