import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Facet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(unique=True)),
                ("name", models.CharField(max_length=80)),
                (
                    "filled_by",
                    models.CharField(
                        choices=[
                            ("models", "Models"),
                            ("rules", "Found by rules"),
                            ("people", "Tagged by people"),
                        ],
                        default="models",
                        max_length=8,
                    ),
                ),
                (
                    "needs_sport",
                    models.BooleanField(default=False, help_text="Not for videos without a sport."),
                ),
                (
                    "least_confidence",
                    models.FloatField(default=0.75, help_text="A less sure span is not shown."),
                ),
                (
                    "recipe",
                    models.CharField(
                        blank=True, help_text="Empty: as suits its examples.", max_length=40
                    ),
                ),
                (
                    "advice",
                    models.CharField(
                        blank=True, help_text="How to get it working.", max_length=300
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=0, help_text="Counts changes to its labels."
                    ),
                ),
                (
                    "other_descriptions",
                    models.JSONField(default=list, help_text="Of what fits no label."),
                ),
                (
                    "neutral_descriptions",
                    models.JSONField(default=list, help_text="Of what is no evidence."),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(allow_unicode=True)),
                ("name", models.CharField(max_length=80)),
                (
                    "descriptions",
                    models.JSONField(default=list, help_text="Let it work without examples."),
                ),
                (
                    "fitted",
                    models.CharField(
                        blank=True, help_text="A shipped correction to them.", max_length=80
                    ),
                ),
                (
                    "rare",
                    models.BooleanField(
                        default=False, help_text="Needs more evidence than the others."
                    ),
                ),
                (
                    "hotkey",
                    models.CharField(blank=True, help_text="On the labelling page.", max_length=1),
                ),
                (
                    "retired",
                    models.BooleanField(default=False, help_text="No model gives it any longer."),
                ),
                (
                    "facet",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="taxonomy.facet",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="taxonomy.label",
                    ),
                ),
                (
                    "sports",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Empty for any sport.",
                        related_name="+",
                        to="taxonomy.label",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="facet",
            name="sports",
            field=models.ManyToManyField(
                blank=True,
                help_text="Empty where it is for every video.",
                related_name="+",
                to="taxonomy.label",
            ),
        ),
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("recipe", models.CharField(max_length=40)),
                ("settings", models.JSONField(default=dict)),
                (
                    "descriptions",
                    models.JSONField(
                        default=dict, help_text="Of the labels that it learned, then."
                    ),
                ),
                ("files", models.JSONField(default=dict, help_text="Each one's name in storage.")),
                (
                    "encoder",
                    models.CharField(
                        blank=True, help_text="Of what it was trained on.", max_length=80
                    ),
                ),
                (
                    "window",
                    models.FloatField(
                        help_text="The seconds that it watches at a time.", null=True
                    ),
                ),
                ("scores", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "facet",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="taxonomy.facet",
                    ),
                ),
            ],
            options={
                "ordering": ["facet", "number"],
            },
        ),
        migrations.AddField(
            model_name="facet",
            name="live_version",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="live_for",
                to="taxonomy.modelversion",
            ),
        ),
        migrations.AddField(
            model_name="facet",
            name="previous_version",
            field=models.ForeignKey(
                help_text="To roll back to.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="taxonomy.modelversion",
            ),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(fields=("facet", "slug"), name="one_slug_a_facet"),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(fields=("facet", "number"), name="one_number"),
        ),
    ]
