from typing import Any

from django.db import transaction
from django.db.models import Prefetch
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from classifier.recipes.catalogue import RECIPES
from webapp.accounts.access import require, user_of
from webapp.accounts.models import Role
from webapp.common.api import AcceptAnything
from webapp.common.serving import serve_made
from webapp.labelling import services
from webapp.labelling.overview import distribution
from webapp.taxonomy import editing
from webapp.taxonomy.models import Facet, Label
from webapp.taxonomy.services import sports


def _descriptions(most: int) -> Any:
    child = serializers.CharField(max_length=300)
    return serializers.ListField(child=child, max_length=most, required=False)


def _sports() -> Any:
    return serializers.SlugRelatedField(
        queryset=sports(), slug_field="slug", many=True, required=False, help_text="Empty for all."
    )


class LabelSerializer(serializers.ModelSerializer[Label]):
    facet = serializers.SlugRelatedField(queryset=Facet.objects.all(), slug_field="slug")
    descriptions = _descriptions(20)
    sports = _sports()
    hotkey = serializers.ChoiceField(list(editing.HOTKEYS), allow_blank=True, required=False)

    class Meta:
        model = Label
        fields = ["id", "facet", "slug", "name", "descriptions", "sports", "hotkey", "retired"]
        read_only_fields = ["slug"]
        validators: list[Any] = []


class FacetSerializer(serializers.ModelSerializer[Facet]):
    slug = serializers.SlugField(max_length=50, required=False, help_text="It never changes.")
    labels = LabelSerializer(many=True, read_only=True)
    sports = _sports()
    least_confidence = serializers.FloatField(min_value=0, max_value=1, required=False)
    recipe = serializers.ChoiceField(list(RECIPES), allow_blank=True, required=False)
    live_version = serializers.IntegerField(
        source="live_version.number", allow_null=True, read_only=True
    )
    url = serializers.CharField(source="get_absolute_url", read_only=True)
    other_descriptions = _descriptions(300)
    neutral_descriptions = _descriptions(300)

    class Meta:
        model = Facet
        fields = [
            "slug", "url", "name", "sports", "needs_sport", "live_version", "labels",
            "other_descriptions", "neutral_descriptions", "least_confidence", "recipe",
            "filled_by",
        ]  # fmt: skip
        read_only_fields = ["filled_by"]


class ShareSerializer(serializers.Serializer[Any]):
    label = serializers.CharField(source="label.slug")  # type: ignore[assignment]
    examples = serializers.IntegerField()
    held_out = serializers.IntegerField()
    lacking = serializers.IntegerField(help_text="How many more examples it should have.")


class DistributionSerializer(serializers.Serializer[Any]):
    labels = ShareSerializer(source="shares", many=True)
    answers = serializers.DictField(child=serializers.IntegerField())


class FacetViewSet(viewsets.ModelViewSet[Facet]):
    """The questions that Sideline answers about footage, each with its labels."""

    queryset = Facet.objects.select_related("live_version").prefetch_related(
        Prefetch("labels", Label.objects.filter(merged_into=None)), "labels__sports", "sports"
    )
    serializer_class = FacetSerializer
    lookup_field = "slug"
    http_method_names = ["get", "head", "options", "post", "patch", "delete"]
    write_role = Role.ADMIN

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = editing.add_facet(**serializer.validated_data)

    def perform_update(self, serializer: Any) -> None:
        fields = {k: v for k, v in serializer.validated_data.items() if k != "slug"}
        editing.edit_facet(facet=serializer.instance, author=user_of(self.request), **fields)
        serializer.instance = self.get_object()

    def perform_destroy(self, instance: Facet) -> None:
        services.delete_facet(instance, user_of(self.request))

    @extend_schema(responses=DistributionSerializer)
    @action(detail=True)
    def distribution(self, request: Request, slug: str) -> Response:
        """How many examples each label has, and which need more."""
        require(user_of(request), Role.CONTRIBUTOR)
        found = distribution(self.get_object(), user_of(request))
        return Response(DistributionSerializer(found).data)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=AcceptAnything)
    def export(self, request: Request, slug: str) -> HttpResponseBase:
        """The examples, as a folder for each label and a CSV file."""
        from webapp.labelling.export import export_examples

        require(user_of(request), Role.CONTRIBUTOR)
        blocks = export_examples(self.get_object(), user_of(request))
        return serve_made(blocks, "application/zip", f"{slug}-examples.zip")


class MergeSerializer(serializers.Serializer[Any]):
    into = serializers.PrimaryKeyRelatedField(queryset=Label.objects.all())


class LabelViewSet(
    mixins.CreateModelMixin,
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    viewsets.GenericViewSet[Label],
):
    """A new or changed label takes effect from its descriptions, and the library is re-tagged."""

    queryset = Label.objects.filter(merged_into=None)
    serializer_class = LabelSerializer
    http_method_names = ["get", "head", "options", "post", "patch"]
    write_role = Role.ADMIN

    def perform_create(self, serializer: Any) -> None:
        wanted = serializer.validated_data
        fields = {name: wanted[name] for name in wanted.keys() & {"facet", "name", "descriptions"}}
        with transaction.atomic():
            label = serializer.instance = services.add_label(author=user_of(self.request), **fields)
            rest = {name: wanted[name] for name in wanted.keys() - fields.keys()}
            services.edit_label(label=label, author=user_of(self.request), **rest)

    def perform_update(self, serializer: Any) -> None:
        fields = {k: v for k, v in serializer.validated_data.items() if k != "facet"}
        services.edit_label(label=serializer.instance, author=user_of(self.request), **fields)

    @extend_schema(request=MergeSerializer, responses=LabelSerializer)
    @action(detail=True, methods=["post"])
    def merge(self, request: Request, pk: str) -> Response:
        """Gives this label's examples and videos to another. It can't be undone."""
        label, wanted = self.get_object(), MergeSerializer(data=request.data)
        wanted.is_valid(raise_exception=True)
        into = wanted.validated_data["into"]
        services.merge_labels(label=label, into=into, author=user_of(request))
        return Response(LabelSerializer(into).data)
