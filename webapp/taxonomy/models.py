from typing import Any

from django.db import models

from classifier.recipes.takes import Takes, takes_of

SPORT = "sport"
DESCRIPTIONS_RECIPE = "descriptions"
LEARNED, NETWORK, LISTENER = "learned.npz", "network.keras", "listener.npz"


class FilledBy(models.TextChoices):
    MODELS = "models"
    RULES = "rules", "Found by rules"
    PEOPLE = "people", "Tagged by people"


class Facet(models.Model):
    """One question about footage, with a set of labels as its answers."""

    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=80)
    sports = models.ManyToManyField(
        "Label", blank=True, related_name="+", help_text="Empty where it is for every video."
    )
    filled_by = models.CharField(max_length=8, choices=FilledBy, default=FilledBy.MODELS)
    needs_sport = models.BooleanField(default=False, help_text="Not for videos without a sport.")
    least_confidence = models.FloatField(default=0.75, help_text="A less sure span is not shown.")
    recipe = models.CharField(max_length=40, blank=True, help_text="Empty: as suits its examples.")
    advice = models.CharField(max_length=300, blank=True, help_text="How to get it working.")
    live_version = models.OneToOneField(
        "ModelVersion", models.PROTECT, null=True, related_name="live_for"
    )
    previous_version = models.ForeignKey(
        "ModelVersion", models.SET_NULL, null=True, related_name="+", help_text="To roll back to."
    )
    revision = models.PositiveIntegerField(default=0, help_text="Counts changes to its labels.")
    other_descriptions = models.JSONField(default=list, help_text="Of what fits no label.")
    neutral_descriptions = models.JSONField(default=list, help_text="Of what is no evidence.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/facets/{self.slug}/"

    @property
    def subject(self) -> str:
        return f"facet:{self.pk}"

    @property
    def listens(self) -> bool:
        """Its clips and spans are examples of their sound."""
        return takes_of(self.recipe) == Takes.SOUNDS

    @property
    def none_name(self) -> str:
        """What people call the answer that no label fits."""
        return "No sport" if self.slug == SPORT else "None of these"


class Label(models.Model):
    """Models and events refer to its id, so its slug and name are free to change."""

    facet = models.ForeignKey(Facet, models.CASCADE, related_name="labels")
    slug = models.SlugField(allow_unicode=True)
    name = models.CharField(max_length=80)
    descriptions = models.JSONField(default=list, help_text="Let it work without examples.")
    fitted = models.CharField(max_length=80, blank=True, help_text="A shipped correction to them.")
    sports = models.ManyToManyField(
        "self", blank=True, symmetrical=False, related_name="+", help_text="Empty for any sport."
    )
    rare = models.BooleanField(default=False, help_text="Needs more evidence than the others.")
    hotkey = models.CharField(max_length=1, blank=True, help_text="On the labelling page.")
    retired = models.BooleanField(default=False, help_text="No model gives it any longer.")
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["facet", "slug"], name="one_slug_a_facet")]

    def __str__(self) -> str:
        return self.name


class ModelVersion(models.Model):
    """What a recipe made for a facet. Never changed once saved."""

    facet = models.ForeignKey(Facet, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    recipe = models.CharField(max_length=40)
    settings = models.JSONField(default=dict)
    descriptions = models.JSONField(default=dict, help_text="Of the labels that it learned, then.")
    files = models.JSONField(default=dict, help_text="Each one's name in storage.")
    encoder = models.CharField(max_length=80, blank=True, help_text="Of what it was trained on.")
    window = models.FloatField(null=True, help_text="The seconds that it watches at a time.")
    scores = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["facet", "number"]
        constraints = [models.UniqueConstraint(fields=["facet", "number"], name="one_number")]

    def __str__(self) -> str:
        return f"{self.facet.slug} v{self.number}"

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            raise TypeError("A model version is immutable: make a new one.")
        super().save(**options)

    def get_absolute_url(self) -> str:
        return f"{self.facet.get_absolute_url()}versions/{self.number}/"

    @property
    def is_live(self) -> bool:
        return self.facet.live_version_id == self.pk

    @property
    def takes(self) -> Takes:
        return takes_of(self.recipe)

    @property
    def listens(self) -> bool:
        return self.takes == Takes.SOUNDS

    @property
    def has_network(self) -> bool:
        return NETWORK in self.files
