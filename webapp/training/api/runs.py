from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from classifier.recipes.catalogue import RECIPES
from classifier.recipes.similarity import READINGS
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.common.api import validated
from webapp.labelling.api.examples import OfFacet
from webapp.training import launching
from webapp.training.models import Run
from webapp.training.options import described, settings_for
from webapp.training.report import Report


class RunSerializer(serializers.ModelSerializer[Run]):
    facet = serializers.CharField(source="facet.slug")
    state = serializers.CharField(source="job.state")
    activity = serializers.CharField(source="job.activity")
    progress = serializers.FloatField(source="job.progress")
    error = serializers.CharField(source="job.error")
    version = serializers.IntegerField(source="version.number", allow_null=True)
    accuracy = serializers.FloatField(source="version.scores.accuracy", allow_null=True)
    standing = serializers.SerializerMethodField()
    url = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Run
        fields = [
            "id", "url", "facet", "recipe", "settings", "similarity_filter", "promote", "job",
            "state", "activity", "progress",
            "error", "standing", "version", "accuracy", "device", "seconds",
            "created_at",
        ]  # fmt: skip

    def get_standing(self, run: Run) -> dict[str, Any]:
        """`epochs`, `seconds_left`, and the last epoch's `labels` and `confusion` in validation."""
        report = Report.of_standing(run)
        return {
            "epochs": run.standing.get("epochs", []),
            "seconds_left": run.seconds_left,
            "labels": report.labels,
            "confusion": report.confusion,
        }


class LaunchSerializer(OfFacet):
    recipe = serializers.ChoiceField(list(RECIPES), default=None, help_text="Default: the facet's.")
    similarity_filter = serializers.ChoiceField(list(READINGS), allow_blank=True, default="")
    preset = serializers.CharField(default="default")
    settings = serializers.DictField(default=dict, help_text="Changes to the preset.")
    promote = serializers.BooleanField(default=False, help_text="Go live at the end, unless worse.")


class RunEstimateSerializer(serializers.Serializer[Any]):
    examples = serializers.IntegerField()
    held_out = serializers.IntegerField()
    seconds = serializers.FloatField()
    device = serializers.CharField()
    runs_ahead = serializers.IntegerField()
    has_worker = serializers.BooleanField()
    summary = serializers.CharField()
    refusal = serializers.CharField(help_text="Why it can't work. Empty where it can.")


class RecipeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    summary = serializers.CharField()
    presets = serializers.SerializerMethodField()

    def get_presets(self, recipe: Any) -> dict[str, list[dict[str, Any]]]:
        return {name: described(settings) for name, settings in recipe.presets.items()}


@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("facet")]))
class RunViewSet(viewsets.ReadOnlyModelViewSet[Run]):
    """Training runs, newest first. Cancel or resume one through its job."""

    queryset = Run.objects.none()
    serializer_class = RunSerializer
    lookup_value_regex = r"\d{1,18}"
    read_role = write_role = Role.ADMIN

    def get_queryset(self) -> QuerySet[Run]:
        slug, runs = self.request.query_params.get("facet"), Run.objects.light()
        return runs.filter(facet__slug=slug) if slug else runs

    @extend_schema(request=LaunchSerializer, responses={202: RunSerializer})
    def create(self, request: Request) -> Response:
        wanted, options = self._read()
        run = launching.start_run(owner=user_of(request), **wanted, **options)
        return Response(RunSerializer(run).data, 202)

    @extend_schema(request=LaunchSerializer, responses=RunEstimateSerializer)
    @action(detail=False, methods=["post"])
    def estimate(self, request: Request) -> Response:
        """How long a run would take on the workers that are there, or why it can't work."""
        return Response(RunEstimateSerializer(launching.estimate(**self._read()[0])).data)

    @extend_schema(responses=serializers.ListSerializer(child=serializers.IntegerField()))
    @action(detail=True, url_path="left-out", pagination_class=None)
    def left_out(self, request: Request, pk: str) -> Response:
        """The examples that the similarity filter kept out of this run."""
        return Response(self.get_object().left_out)

    @extend_schema(responses=RecipeSerializer(many=True))
    @action(detail=False, pagination_class=None)
    def recipes(self, request: Request) -> Response:
        """Each recipe's presets, with their settings and limits."""
        return Response(RecipeSerializer(list(RECIPES.values()), many=True).data)

    def _read(self) -> tuple[dict[str, Any], dict[str, Any]]:
        sent = validated(LaunchSerializer(data=self.request.data))
        recipe = RECIPES.get(sent["recipe"]) or launching.default_recipe(sent["facet"])
        settings = settings_for(recipe, sent["preset"], sent["settings"])
        options = {name: sent[name] for name in ("promote", "similarity_filter")}
        return {"facet": sent["facet"], "recipe": recipe, "settings": settings}, options
