import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="BulkPause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("since", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=300, unique=True)),
                ("queues", models.JSONField()),
                ("cores", models.PositiveSmallIntegerField(default=1)),
                ("gpu", models.CharField(blank=True, max_length=120)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=40)),
                (
                    "subject",
                    models.CharField(db_index=True, help_text="Such as video:12.", max_length=60),
                ),
                ("title", models.CharField(max_length=300)),
                ("link", models.CharField(blank=True, max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=12,
                    ),
                ),
                ("activity", models.CharField(blank=True, max_length=80)),
                ("progress", models.FloatField(default=0)),
                ("error", models.TextField(blank=True)),
                ("urgency", models.IntegerField(default=0, help_text='Raised by "do this next".')),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now,
                        help_text="Later for longer work, so that short work goes first.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=60)),
                ("arguments", models.JSONField(default=dict)),
                (
                    "result",
                    models.JSONField(help_text="For the steps that come after it.", null=True),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("quick", "Quick"),
                            ("analysis", "Analysis"),
                            ("media", "Media"),
                            ("training", "Training"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "phase",
                    models.PositiveSmallIntegerField(
                        help_text="Waits for all steps of earlier phases."
                    ),
                ),
                ("weight", models.FloatField(help_text="Its part in the job's progress.")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="waiting",
                        max_length=12,
                    ),
                ),
                ("progress", models.FloatField(default=0)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "claim",
                    models.UUIDField(
                        help_text="Names the one attempt that may save a result.", null=True
                    ),
                ),
                ("worker", models.CharField(blank=True, max_length=300)),
                (
                    "heartbeat_at",
                    models.DateTimeField(help_text="By the database's clock.", null=True),
                ),
                ("not_before", models.DateTimeField(help_text="After an outage.", null=True)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["state", "queue"], name="jobs_step_state_48b9e1_idx")
                ],
            },
        ),
    ]
