from django.apps.registry import Apps
from django.db import migrations

from classifier.recipes.presets import sports_preset

HOTKEYS = {
    "badminton": "d", "basketball": "b", "boxing": "x", "cricket": "c", "football": "f",
    "hockey": "h", "kabaddi": "k", "shooting": "g", "swimming": "s", "table_tennis": "p",
    "tennis": "t", "volleyball": "v", "weight_lifting": "l", "wrestling": "w",
}  # fmt: skip


def add_sports(apps: Apps, schema_editor: object) -> None:
    preset = sports_preset()
    facet = apps.get_model("taxonomy", "Facet").objects.create(
        slug="sport",
        name="Sport",
        recipe="quick",
        other_descriptions=preset["other"],
        neutral_descriptions=preset["neutral"],
    )
    for slug, fields in preset["labels"].items():
        facet.labels.create(slug=slug, hotkey=HOTKEYS.get(slug, ""), **fields)
    facet.live_version = facet.versions.create(number=1, recipe="descriptions")
    facet.save()


class Migration(migrations.Migration):
    dependencies = [("taxonomy", "0001_initial")]
    operations = [migrations.RunPython(add_sports)]
