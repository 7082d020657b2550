from typing import Any

from django.db.models import F, QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.common.api import AcceptAnything, validated
from webapp.common.errors import RefusedError
from webapp.common.serving import serve_made
from webapp.jobs.models import Job
from webapp.taxonomy.models import Facet, Label, ModelVersion
from webapp.taxonomy.services import find_version, go_live
from webapp.training import figures, promotion
from webapp.training.comparing import compare
from webapp.training.download import download
from webapp.training.models import Run
from webapp.training.preview import preview
from webapp.training.report import Report


def _share(**options: Any) -> Any:
    return serializers.FloatField(allow_null=True, **options)


def _ids(help_text: str) -> Any:
    return serializers.ListField(child=serializers.IntegerField(), help_text=help_text)


def _slugs() -> Any:
    return serializers.SlugRelatedField(slug_field="slug", many=True, queryset=Label.objects.all())


class VersionSerializer(serializers.ModelSerializer[ModelVersion]):
    live = serializers.BooleanField(source="is_live")
    run = serializers.IntegerField(source="run_number", allow_null=True)

    class Meta:
        model = ModelVersion
        fields = ["number", "recipe", "settings", "scores", "live", "run", "created_at"]


class ScoreSerializer(serializers.Serializer[Any]):
    label = serializers.CharField()  # type: ignore[assignment]
    precision, recall, f1 = _share(), _share(), _share()
    support = serializers.IntegerField()


class ReportSerializer(serializers.Serializer[Any]):
    accuracy, macro_f1 = _share(), _share()
    scores = ScoreSerializer(many=True)
    labels = serializers.ListField(child=serializers.CharField())
    confusion = serializers.ListField(child=_ids("A true label's counts, by predicted label."))
    cells = serializers.SerializerMethodField()

    def get_cells(self, report: Report) -> list[dict[str, Any]]:
        """Each with `truth`, `predicted` and its `examples`."""
        return [
            {"truth": report.labels[truth], "predicted": report.labels[guess], "examples": ids}
            for (truth, guess), ids in report.examples.items()
        ]


class AgainstSerializer(serializers.Serializer[Any]):
    against = serializers.IntegerField(
        min_value=1, max_value=2**31 - 1, default=None, help_text="Default: the live version."
    )


class ComparisonSerializer(serializers.Serializer[Any]):
    against = serializers.IntegerField(source="rival.number")
    examples = serializers.IntegerField(help_text="Held out from both.")
    accuracy = _share(source="candidate_accuracy")
    rival_accuracy = _share()
    gained = _ids("The examples that only this version gets right.")
    lost = _ids("Those that only the other gets right.")
    chance_better = serializers.FloatField()
    is_worse = serializers.BooleanField()
    verdict = serializers.CharField()


class DifferenceSerializer(serializers.Serializer[Any]):
    video = serializers.IntegerField(source="video.pk")
    before, after = _slugs(), _slugs()


class PreviewSerializer(serializers.Serializer[Any]):
    sampled = serializers.IntegerField()
    differences = DifferenceSerializer(many=True)


class PromoteSerializer(serializers.Serializer[Any]):
    even_if_worse = serializers.BooleanField(default=False)


class SwitchedSerializer(serializers.Serializer[Any]):
    live_version = serializers.IntegerField(allow_null=True)
    job = serializers.IntegerField(allow_null=True, help_text="It re-tags the library.")


class VersionViewSet(viewsets.ReadOnlyModelViewSet[ModelVersion]):
    """A facet's model versions, newest first."""

    queryset = ModelVersion.objects.none()
    serializer_class = VersionSerializer
    lookup_field, lookup_value_regex = "number", r"\d{1,9}"
    read_role = write_role = Role.ADMIN

    def get_queryset(self) -> QuerySet[ModelVersion]:
        return self._facet().versions.annotate(run_number=F("run")).order_by("-number")

    @extend_schema(responses=ReportSerializer)
    @action(detail=True)
    def report(self, request: Request, **path: str) -> Response:
        """On the examples that were held out when it was trained."""
        return Response(ReportSerializer(self._report()).data)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=AcceptAnything)
    def csv(self, request: Request, **path: str) -> HttpResponseBase:
        """The report, with the matrix."""
        return serve_made(iter([self._report().as_csv()]), "text/csv", self._name("-report.csv"))

    @extend_schema(responses={(200, "image/svg+xml"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=AcceptAnything)
    def matrix(self, request: Request, **path: str) -> HttpResponseBase:
        context = {"matrix": figures.matrix(self._report()), "alone": True}
        drawing = render_to_string("training/matrix.svg", context).encode()
        return serve_made(iter([drawing]), "image/svg+xml", self._name("-matrix.svg"))

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=AcceptAnything)
    def download(self, request: Request, **path: str) -> HttpResponseBase:
        """Files that load without Sideline."""
        return serve_made(download(self.get_object()), "application/zip", self._name(".zip"))

    @extend_schema(parameters=[AgainstSerializer], responses=ComparisonSerializer)
    @action(detail=True)
    def comparison(self, request: Request, **path: str) -> Response:
        """With another version, on the examples that are held out from both."""
        version, wanted = self.get_object(), validated(AgainstSerializer(data=request.query_params))
        rival = find_version(version.facet, wanted["against"])
        return Response(ComparisonSerializer(compare(version, rival)).data)

    @extend_schema(responses=PreviewSerializer)
    @action(detail=True)
    def changes(self, request: Request, **path: str) -> Response:
        """The answers that it would change, in a sample of the library."""
        return Response(PreviewSerializer(preview(self.get_object())).data)

    @extend_schema(request=PromoteSerializer, responses=SwitchedSerializer)
    @action(detail=True, methods=["post"])
    def promote(self, request: Request, **path: str) -> Response:
        """Puts it live. Answers 409 if it does worse than the live version."""
        wanted = validated(PromoteSerializer(data=request.data))
        job = promotion.promote(version=self.get_object(), owner=user_of(request), **wanted)
        return self._switched(job)

    @extend_schema(request=None, responses=SwitchedSerializer)
    @action(detail=False, methods=["post"], url_path="roll-back")
    def roll_back(self, request: Request, slug: str) -> Response:
        """Puts back the version that was live before."""
        return self._switched(promotion.roll_back(facet=self._facet(), owner=user_of(request)))

    @extend_schema(request=None, responses=SwitchedSerializer)
    @action(detail=False, methods=["post"])
    def withdraw(self, request: Request, slug: str) -> Response:
        """Takes the facet out of use, and its models' answers out of the library."""
        return self._switched(go_live(facet=self._facet(), version=None, owner=user_of(request)))

    def _facet(self) -> Facet:
        return get_object_or_404(Facet, slug=self.kwargs["slug"])

    def _name(self, ending: str) -> str:
        return f"{self.kwargs['slug']}-v{self.kwargs['number']}{ending}"

    def _report(self) -> Report:
        if run := Run.objects.filter(version=self.get_object()).first():
            return Report.of_held_out(run)
        raise RefusedError("This version was not trained, so it has no report.")

    def _switched(self, job: Job | None) -> Response:
        live = self._facet().live_version
        return Response({"live_version": live and live.number, "job": job and job.pk})
