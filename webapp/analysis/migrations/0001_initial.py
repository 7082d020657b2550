import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("library", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="StageResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stage", models.CharField(max_length=80)),
                ("chunk", models.PositiveIntegerField()),
                ("version", models.CharField(max_length=120)),
                ("findings", models.JSONField(default=dict)),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="library.video",
                    ),
                ),
            ],
            options={
                "ordering": ["chunk"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("video", "stage", "chunk"), name="one_result_a_chunk"
                    )
                ],
            },
        ),
    ]
