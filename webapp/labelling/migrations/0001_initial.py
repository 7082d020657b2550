import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("library", "0001_initial"),
        ("taxonomy", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ExampleImport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4)),
                ("name", models.CharField(max_length=300)),
                (
                    "use_folders",
                    models.BooleanField(default=True, help_text="Take labels from folders' names."),
                ),
                (
                    "frame_rate",
                    models.FloatField(default=24, help_text="Of a Label Studio project's videos."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "facet",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to="taxonomy.facet",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        help_text="For all of the files.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="taxonomy.label",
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
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Example",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("photo", "Photo"),
                            ("frame", "Frame"),
                            ("clip", "Clip"),
                            ("sound", "Sound"),
                        ],
                        max_length=8,
                    ),
                ),
                ("name", models.CharField(max_length=300)),
                (
                    "identity",
                    models.CharField(
                        help_text="Its content or video, and its span.", max_length=120
                    ),
                ),
                (
                    "origin",
                    models.CharField(help_text="Its content or video alone.", max_length=80),
                ),
                ("start", models.FloatField(null=True)),
                ("end", models.FloatField(null=True)),
                ("seconds", models.FloatField(help_text="A clip's length.", null=True)),
                (
                    "file",
                    models.CharField(
                        blank=True, help_text="The original, in storage.", max_length=200
                    ),
                ),
                ("plays_as", models.CharField(blank=True, max_length=20)),
                (
                    "pictures",
                    models.CharField(help_text="Its JPEG frames, end to end.", max_length=200),
                ),
                ("picture_sizes", models.JSONField()),
                (
                    "answer",
                    models.CharField(
                        choices=[
                            ("unlabelled", "Unlabelled"),
                            ("labelled", "Labelled"),
                            ("none", "No label fits"),
                            ("rejected", "Rejected as irrelevant"),
                        ],
                        default="unlabelled",
                        max_length=12,
                    ),
                ),
                (
                    "checked",
                    models.BooleanField(default=False, help_text="Its label was looked at again."),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=0, help_text="Counts changes to its answer."
                    ),
                ),
                ("held_until", models.DateTimeField(null=True)),
                (
                    "certainty",
                    models.FloatField(help_text="Null until a model has looked at it.", null=True),
                ),
                (
                    "lookalikes",
                    models.BigIntegerField(help_text="Shared by near-duplicates.", null=True),
                ),
                (
                    "family",
                    models.BigIntegerField(
                        help_text="Shared by those that are split as one.", null=True
                    ),
                ),
                (
                    "split",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("train", "Train"),
                            ("tuning", "For choosing an epoch"),
                            ("held_out", "Held Out"),
                        ],
                        max_length=8,
                    ),
                ),
                ("split_was_given", models.BooleanField(default=False)),
                (
                    "answered_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "event",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="library.event",
                    ),
                ),
                (
                    "facet",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="examples",
                        to="taxonomy.facet",
                    ),
                ),
                (
                    "held_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="examples",
                        to="taxonomy.label",
                    ),
                ),
                (
                    "suggestion",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="taxonomy.label",
                    ),
                ),
                (
                    "video",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="library.video",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="examples",
                        to="labelling.exampleimport",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ImportItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                (
                    "source",
                    models.CharField(blank=True, help_text="A name in storage.", max_length=200),
                ),
                (
                    "entry",
                    models.PositiveIntegerField(
                        help_text="Where `source` is an archive.", null=True
                    ),
                ),
                ("url", models.TextField(blank=True)),
                ("start", models.FloatField(null=True)),
                ("end", models.FloatField(null=True)),
                (
                    "answer",
                    models.CharField(
                        choices=[
                            ("unlabelled", "Unlabelled"),
                            ("labelled", "Labelled"),
                            ("none", "No label fits"),
                            ("rejected", "Rejected as irrelevant"),
                        ],
                        default="unlabelled",
                        max_length=12,
                    ),
                ),
                (
                    "split",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("train", "Train"),
                            ("tuning", "For choosing an epoch"),
                            ("held_out", "Held Out"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("added", "Added"),
                            ("duplicate", "Duplicate"),
                            ("rejected", "Rejected"),
                        ],
                        default="waiting",
                        max_length=12,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="labelling.exampleimport",
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="taxonomy.label",
                    ),
                ),
                (
                    "video",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="library.video",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Keypad",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("keys", models.JSONField(help_text="Each with key, name, lead and lag.")),
                (
                    "owner",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vectors",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("encoder", models.CharField(max_length=80)),
                (
                    "embeddings",
                    models.BinaryField(
                        help_text="One a frame as little-endian float16, or a sound's frames."
                    ),
                ),
                ("fingerprint", models.BinaryField(help_text="For a clip.")),
                (
                    "example",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vectors",
                        to="labelling.example",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="example",
            index=models.Index(
                fields=["facet", "answer", "certainty"], name="labelling_e_facet_i_2b9490_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="example",
            index=models.Index(
                fields=["facet", "answer", "label", "split", "video"],
                name="labelling_e_facet_i_b3c0df_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="example",
            index=models.Index(fields=["facet", "split"], name="labelling_e_facet_i_a98788_idx"),
        ),
        migrations.AddIndex(
            model_name="example",
            index=models.Index(fields=["facet", "family"], name="labelling_e_facet_i_9b5d49_idx"),
        ),
        migrations.AddIndex(
            model_name="example",
            index=models.Index(
                fields=["facet", "lookalikes"], name="labelling_e_facet_i_790a9b_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="example",
            constraint=models.UniqueConstraint(fields=("facet", "identity"), name="one_example"),
        ),
        migrations.AddIndex(
            model_name="importitem",
            index=models.Index(fields=["batch", "outcome"], name="labelling_i_batch_i_3575f2_idx"),
        ),
    ]
