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
            name="Pack",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.FloatField()),
                ("end", models.FloatField()),
                ("file", models.CharField(max_length=200)),
                (
                    "signals_at",
                    models.PositiveIntegerField(help_text="Their offset in the file.", null=True),
                ),
                (
                    "entry",
                    models.JSONField(
                        help_text="A keyframe from which to decode the chunk.", null=True
                    ),
                ),
            ],
            options={
                "ordering": ["start"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80)),
                (
                    "key",
                    models.CharField(
                        help_text="The name, without case.", max_length=240, unique=True
                    ),
                ),
            ],
            options={
                "ordering": ["key"],
            },
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=120)),
                (
                    "restricted",
                    models.BooleanField(default=False, help_text="To its members and admins."),
                ),
                (
                    "members",
                    models.ManyToManyField(
                        blank=True, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Video",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.UUIDField(
                        default=uuid.uuid4, help_text="Names its storage folder.", unique=True
                    ),
                ),
                ("title", models.CharField(max_length=300)),
                ("sort_title", models.CharField(db_index=True, max_length=300)),
                ("notes", models.TextField(blank=True, max_length=20000)),
                ("recorded_on", models.DateField(null=True)),
                (
                    "fields",
                    models.JSONField(
                        default=dict, help_text="The archive's own, such as teams or tape."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("changed_at", models.DateTimeField(auto_now=True, db_index=True)),
                ("binned_at", models.DateTimeField(null=True)),
                ("filename", models.CharField(max_length=300)),
                ("size", models.BigIntegerField()),
                ("content_hash", models.CharField(max_length=64, unique=True)),
                (
                    "offline",
                    models.BooleanField(
                        default=False, help_text="Indexed in place, and not there now."
                    ),
                ),
                (
                    "original",
                    models.CharField(
                        db_index=True, help_text="A name in storage.", max_length=2000
                    ),
                ),
                ("playable", models.CharField(blank=True, max_length=2000)),
                ("poster", models.CharField(blank=True, max_length=200)),
                (
                    "preview",
                    models.CharField(
                        blank=True, help_text="A sheet of the whole video.", max_length=200
                    ),
                ),
                ("preview_count", models.PositiveSmallIntegerField(default=0)),
                (
                    "media",
                    models.JSONField(
                        help_text="A MediaInfo, once the file has been probed.", null=True
                    ),
                ),
                ("duration", models.FloatField(db_index=True, null=True)),
                (
                    "playback",
                    models.CharField(
                        blank=True, help_text="How `playable` was made.", max_length=12
                    ),
                ),
                ("warnings", models.JSONField(default=list)),
                (
                    "sport_source",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("glance", "First look"),
                            ("model", "Full analysis"),
                            ("person", "A person"),
                        ],
                        max_length=8,
                    ),
                ),
                ("model_confidence", models.FloatField(null=True)),
                ("analysed_at", models.DateTimeField(null=True)),
                ("timeline_version", models.PositiveIntegerField(default=0)),
                (
                    "analysis_job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="videos",
                        to="library.collection",
                    ),
                ),
                (
                    "copies",
                    models.ManyToManyField(
                        blank=True, help_text="The same footage, re-encoded.", to="library.video"
                    ),
                ),
                (
                    "model_sport",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="taxonomy.label",
                    ),
                ),
                (
                    "playback_job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "sport",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="taxonomy.label",
                    ),
                ),
                (
                    "sport_set_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "suggested_sport",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="taxonomy.label",
                    ),
                ),
                (
                    "tags",
                    models.ManyToManyField(blank=True, related_name="videos", to="library.tag"),
                ),
                (
                    "uploader",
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
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("filename", models.CharField(max_length=300)),
                ("length", models.BigIntegerField()),
                (
                    "metadata",
                    models.TextField(blank=True, help_text="The Upload-Metadata header, as sent."),
                ),
                ("block_digests", models.BinaryField(default=bytes)),
                (
                    "content_hash",
                    models.CharField(blank=True, help_text="Set once all is here.", max_length=64),
                ),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "collection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="library.collection",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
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
        ),
        migrations.CreateModel(
            name="StrokeRate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.FloatField()),
                ("end", models.FloatField()),
                ("per_minute", models.FloatField()),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stroke_rates",
                        to="library.video",
                    ),
                ),
            ],
            options={
                "ordering": ["start"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Sprite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.FloatField()),
                ("end", models.FloatField()),
                ("offset", models.PositiveIntegerField()),
                ("size", models.PositiveIntegerField()),
                ("count", models.PositiveSmallIntegerField()),
                (
                    "pack",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="library.pack",
                    ),
                ),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sprites",
                        to="library.video",
                    ),
                ),
            ],
            options={
                "ordering": ["start"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Shot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.FloatField()),
                ("end", models.FloatField()),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shots",
                        to="library.video",
                    ),
                ),
            ],
            options={
                "ordering": ["start"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        help_text="One of those, or a subtitles' name.", max_length=300
                    ),
                ),
                ("text", models.TextField()),
                (
                    "start",
                    models.FloatField(help_text="For subtitles and tagged events.", null=True),
                ),
                ("end", models.FloatField(null=True)),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="library.video",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="pack",
            name="video",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="packs",
                to="library.video",
            ),
        ),
        migrations.CreateModel(
            name="Moment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.FloatField()),
                ("end", models.FloatField()),
                ("offset", models.PositiveIntegerField()),
                ("size", models.PositiveIntegerField()),
                ("time", models.FloatField()),
                ("encoder", models.CharField(max_length=80)),
                (
                    "embedding",
                    models.BinaryField(help_text="A unit vector, as little-endian float16."),
                ),
                (
                    "pack",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="library.pack",
                    ),
                ),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="moments",
                        to="library.video",
                    ),
                ),
            ],
            options={
                "ordering": ["start"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Fingerprint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pictures", models.BinaryField()),
                (
                    "video",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fingerprint",
                        to="library.video",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.FloatField()),
                ("end", models.FloatField()),
                ("confidence", models.FloatField(default=1)),
                (
                    "source",
                    models.CharField(
                        choices=[("model", "Model"), ("rule", "Rule"), ("person", "Person")],
                        max_length=8,
                    ),
                ),
                (
                    "overruled",
                    models.BooleanField(default=False, help_text="People's spans cover all of it."),
                ),
                (
                    "covers_video",
                    models.BooleanField(default=False, help_text="An answer for the whole video."),
                ),
                (
                    "suggested",
                    models.BooleanField(
                        default=False, help_text="For a person to accept or reject."
                    ),
                ),
                (
                    "details",
                    models.JSONField(
                        default=dict, help_text="Such as a rally's strokes, or a note."
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "facet",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="taxonomy.facet",
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        help_text="None for: no label fits.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="taxonomy.label",
                    ),
                ),
                (
                    "model_version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="taxonomy.modelversion",
                    ),
                ),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="library.video",
                    ),
                ),
            ],
            options={
                "ordering": ["start"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Course",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("excitement", models.JSONField()),
                ("loudness", models.JSONField()),
                ("motion", models.JSONField()),
                ("hits", models.JSONField(help_text="[time, confidence, level], faint ones too.")),
                (
                    "video",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="course",
                        to="library.video",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Term",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("word", models.CharField(max_length=320)),
                (
                    "passage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="terms",
                        to="library.passage",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["word", "passage"], name="library_ter_word_80f89d_idx")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="video",
            index=models.Index(
                fields=["binned_at", "sport", "sport_source", "collection"],
                name="library_vid_binned__89494f_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="video",
            index=models.Index(
                fields=["binned_at", "duration", "id", "collection"],
                name="library_vid_binned__bff5de_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="video",
            index=models.Index(
                fields=["binned_at", "recorded_on", "id", "collection"],
                name="library_vid_binned__0befea_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="video",
            index=models.Index(
                fields=["binned_at", "sort_title", "id", "collection"],
                name="library_vid_binned__7523d7_idx",
            ),
        ),
    ]
