from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0001_initial"),
        ("library", "0001_initial"),
        ("taxonomy", "0003_facets"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="video",
            index=models.Index(
                fields=["binned_at", "id", "collection"], name="library_vid_binned__6b6081_idx"
            ),
        ),
    ]
