import uuid
from typing import Any

from django.db import models

from classifier.recipes.catalogue import RECIPES
from webapp.accounts.models import User
from webapp.jobs.models import Job
from webapp.taxonomy.models import Facet, ModelVersion


class RunQuerySet(models.QuerySet["Run"]):
    def light(self) -> "RunQuerySet":
        """Without the lists that grow with the data set."""
        related = self.select_related("facet", "job", "version", "owner")
        return related.defer("fitted", "left_out", "held_out", "predictions", "library_answers")


class Run(models.Model):
    """One training of a facet's model. In its lists, a null label means that no label fits."""

    key = models.UUIDField(default=uuid.uuid4)
    facet = models.ForeignKey(Facet, models.CASCADE, related_name="runs")
    recipe = models.CharField(max_length=40)
    settings = models.JSONField()
    promote = models.BooleanField(default=False, help_text="Go live at the end, unless worse.")
    similarity_filter = models.CharField(max_length=12, blank=True)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    fitted = models.JSONField(default=list, help_text="[example, label, family, is for tuning]")
    left_out = models.JSONField(default=list, help_text="By the similarity filter.")
    standing = models.JSONField(default=dict, help_text="The curves and the matrix so far.")
    checkpoint = models.CharField(max_length=200, blank=True, help_text="A name in storage.")

    version = models.OneToOneField(ModelVersion, models.CASCADE, null=True, related_name="run")
    held_out = models.JSONField(default=list, help_text="[example, its label then, prediction]")
    predictions = models.JSONField(default=dict, help_text="A network's, by example.")
    library_answers = models.JSONField(default=dict, help_text="A network's, for some videos.")
    device = models.CharField(max_length=120, blank=True)
    seconds = models.FloatField(null=True)
    pace = models.FloatField(null=True, help_text="Its seconds over the recipe's stated cost.")

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.facet} by {self.recipe}"

    def get_absolute_url(self) -> str:
        return f"/runs/{self.pk}/"

    @property
    def subject(self) -> str:
        return f"run:{self.pk}"

    @property
    def folder(self) -> str:
        return f"models/{self.key.hex}"

    @property
    def seconds_left(self) -> float | None:
        return self.standing.get("seconds_left") if self.job and self.job.is_active else None

    @property
    def changed_settings(self) -> list[str]:
        defaults = vars(RECIPES[self.recipe].defaults)
        changed = {name: value for name, value in self.settings.items() if value != defaults[name]}
        changed |= {"filter": self.similarity_filter} if self.similarity_filter else {}
        return [f"{name.replace('_', ' ')} {value}" for name, value in changed.items()]

    @property
    def recipe_settings(self) -> Any:
        return RECIPES[self.recipe].settings_from(self.settings)
