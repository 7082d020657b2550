import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("taxonomy", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4)),
                ("recipe", models.CharField(max_length=40)),
                ("settings", models.JSONField()),
                (
                    "promote",
                    models.BooleanField(
                        default=False, help_text="Go live at the end, unless worse."
                    ),
                ),
                ("similarity_filter", models.CharField(blank=True, max_length=12)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "fitted",
                    models.JSONField(
                        default=list, help_text="[example, label, family, is for tuning]"
                    ),
                ),
                ("left_out", models.JSONField(default=list, help_text="By the similarity filter.")),
                (
                    "standing",
                    models.JSONField(default=dict, help_text="The curves and the matrix so far."),
                ),
                (
                    "checkpoint",
                    models.CharField(blank=True, help_text="A name in storage.", max_length=200),
                ),
                (
                    "held_out",
                    models.JSONField(
                        default=list, help_text="[example, its label then, prediction]"
                    ),
                ),
                (
                    "predictions",
                    models.JSONField(default=dict, help_text="A network's, by example."),
                ),
                (
                    "library_answers",
                    models.JSONField(default=dict, help_text="A network's, for some videos."),
                ),
                ("device", models.CharField(blank=True, max_length=120)),
                ("seconds", models.FloatField(null=True)),
                (
                    "pace",
                    models.FloatField(
                        help_text="Its seconds over the recipe's stated cost.", null=True
                    ),
                ),
                (
                    "facet",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="taxonomy.facet",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "version",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="run",
                        to="taxonomy.modelversion",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
    ]
