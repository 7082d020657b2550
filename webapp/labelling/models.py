import uuid

from django.db import models

from classifier.exchange.folders import ROOTED
from classifier.recipes.takes import Takes
from webapp.accounts.models import User
from webapp.jobs.models import Job
from webapp.library.models import Event, Video
from webapp.taxonomy.models import Facet, Label


class Answer(models.TextChoices):
    UNLABELLED = "unlabelled"
    LABELLED = "labelled"
    NONE = "none", "No label fits"
    REJECTED = "rejected", "Rejected as irrelevant"


ANSWERED = (Answer.LABELLED, Answer.NONE)


class Kind(models.TextChoices):
    PHOTO = "photo"
    FRAME = "frame"
    CLIP = "clip"
    SOUND = "sound"


class Split(models.TextChoices):
    TRAIN = "train"
    TUNING = "tuning", "For choosing an epoch"
    HELD_OUT = "held_out"


class ExampleImport(models.Model):
    """Files that someone sent to become examples."""

    key = models.UUIDField(default=uuid.uuid4)
    facet = models.ForeignKey(Facet, models.CASCADE, related_name="imports")
    name = models.CharField(max_length=300)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    label = models.ForeignKey(
        Label, models.SET_NULL, null=True, related_name="+", help_text="For all of the files."
    )
    use_folders = models.BooleanField(default=True, help_text="Take labels from folders' names.")
    frame_rate = models.FloatField(default=24, help_text="Of a Label Studio project's videos.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def subject(self) -> str:
        return f"examples:{self.pk}"

    @property
    def folder(self) -> str:
        return f"imports/{self.key.hex}"


class Outcome(models.TextChoices):
    WAITING = "waiting"
    ADDED = "added"
    DUPLICATE = "duplicate"
    REJECTED = "rejected"


class ImportItem(models.Model):
    """One file of an import. It comes from `source`, `url` or `video`."""

    batch = models.ForeignKey(ExampleImport, models.CASCADE, related_name="items")
    path = models.TextField()
    source = models.CharField(max_length=200, blank=True, help_text="A name in storage.")
    entry = models.PositiveIntegerField(null=True, help_text="Where `source` is an archive.")
    url = models.TextField(blank=True)
    video = models.ForeignKey(Video, models.CASCADE, null=True, related_name="+")
    start = models.FloatField(null=True)
    end = models.FloatField(null=True)
    answer = models.CharField(max_length=12, choices=Answer, default=Answer.UNLABELLED)
    label = models.ForeignKey(Label, models.CASCADE, null=True, related_name="+")
    split = models.CharField(max_length=8, choices=Split, blank=True)
    outcome = models.CharField(max_length=12, choices=Outcome, default=Outcome.WAITING)
    reason = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["batch", "outcome"])]

    def __str__(self) -> str:
        return self.path.removeprefix(ROOTED)


class ExampleQuerySet(models.QuerySet["Example"]):
    def visible_to(self, user: User) -> "ExampleQuerySet":
        """Frames of a video are as private as the video."""
        if user.is_admin:
            return self.outside_the_bin()
        restricted = Video.objects.filter(collection__restricted=True)
        return self.outside_the_bin().exclude(
            video__in=restricted.exclude(collection__members=user)
        )

    def outside_the_bin(self) -> "ExampleQuerySet":
        return self.exclude(video__in=Video.objects.filter(binned_at__isnull=False))

    def for_training(self) -> "ExampleQuerySet":
        return self.outside_the_bin().filter(answer__in=ANSWERED).exclude(label__retired=True)

    def taken_as(self, takes: Takes | None) -> "ExampleQuerySet":
        """Those that a recipe which takes this can use. None is for all."""
        if takes == Takes.PICTURES:
            return self.exclude(kind=Kind.SOUND)
        kind = Kind.CLIP if takes == Takes.CLIPS else Kind.SOUND
        return self.filter(kind=kind) if takes else self


class Example(models.Model):
    """A photo, a frame, a clip or a stretch of sound, with the label that a person gave it."""

    facet = models.ForeignKey(Facet, models.PROTECT, related_name="examples")
    kind = models.CharField(max_length=8, choices=Kind)
    name = models.CharField(max_length=300)
    identity = models.CharField(max_length=120, help_text="Its content or video, and its span.")
    origin = models.CharField(max_length=80, help_text="Its content or video alone.")
    event = models.OneToOneField(Event, models.CASCADE, null=True, related_name="+")
    batch = models.ForeignKey(ExampleImport, models.SET_NULL, null=True, related_name="examples")
    video = models.ForeignKey(Video, models.CASCADE, null=True, related_name="+")
    start = models.FloatField(null=True)
    end = models.FloatField(null=True)
    seconds = models.FloatField(null=True, help_text="A clip's length.")

    file = models.CharField(max_length=200, blank=True, help_text="The original, in storage.")
    plays_as = models.CharField(max_length=20, blank=True)
    pictures = models.CharField(max_length=200, help_text="Its JPEG frames, end to end.")
    picture_sizes = models.JSONField()

    answer = models.CharField(max_length=12, choices=Answer, default=Answer.UNLABELLED)
    label = models.ForeignKey(Label, models.PROTECT, null=True, related_name="examples")
    answered_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    checked = models.BooleanField(default=False, help_text="Its label was looked at again.")
    revision = models.PositiveIntegerField(default=0, help_text="Counts changes to its answer.")
    held_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    held_until = models.DateTimeField(null=True)

    suggestion = models.ForeignKey(Label, models.SET_NULL, null=True, related_name="+")
    certainty = models.FloatField(null=True, help_text="Null until a model has looked at it.")
    lookalikes = models.BigIntegerField(null=True, help_text="Shared by near-duplicates.")
    family = models.BigIntegerField(null=True, help_text="Shared by those that are split as one.")
    split = models.CharField(max_length=8, choices=Split, blank=True)
    split_was_given = models.BooleanField(default=False)

    objects = ExampleQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["facet", "identity"], name="one_example")]
        indexes = [
            # These hold all that the queues and the counts ask about, so no row is read.
            models.Index(
                fields=["facet", "answer", "certainty", "checked", "suggestion", "label", "video"]
            ),
            models.Index(fields=["facet", "answer", "label", "split", "video", "kind", "family"]),
            models.Index(fields=["facet", "split", "answer", "family", "label", "video", "kind"]),
            models.Index(fields=["facet", "family", "split"]),
            models.Index(fields=["facet", "lookalikes"]),
        ]

    def __str__(self) -> str:
        return self.name


class Vectors(models.Model):
    """Apart from the example, so that counting examples doesn't read them."""

    example = models.OneToOneField(Example, models.CASCADE, related_name="vectors")
    encoder = models.CharField(max_length=80)
    embeddings = models.BinaryField(
        help_text="One a frame as little-endian float16, or a sound's frames."
    )
    fingerprint = models.BinaryField(help_text="For a clip.")

    def __str__(self) -> str:
        return f"Vectors of example {self.example_id}"


class Keypad(models.Model):
    """An analyst's hot keys for tagging events."""

    owner = models.OneToOneField(User, models.CASCADE, related_name="+")
    keys = models.JSONField(help_text="Each with key, name, lead and lag.")

    def __str__(self) -> str:
        return f"Keypad of user {self.owner_id}"
