from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_serializer, inline_serializer
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.common.api import AcceptAnything, validated
from webapp.common.errors import RefusedError
from webapp.common.serving import serve_file, serve_jpeg
from webapp.labelling import queues, services
from webapp.labelling.frames import place_of_picture
from webapp.labelling.models import Answer, Example, Kind
from webapp.library.models import Video
from webapp.taxonomy.models import Facet

MOST_AT_ONCE = 200


def _id(**options: Any) -> Any:
    return serializers.IntegerField(min_value=0, max_value=2**62, **options)


def _named(source: str) -> Any:
    return serializers.CharField(source=source, allow_null=True, read_only=True)


class ExampleSerializer(serializers.ModelSerializer[Example]):
    label = _named("label.slug")
    suggestion = _named("suggestion.slug")
    answered_by = _named("answered_by.username")
    pictures = serializers.SerializerMethodField()
    media_url = serializers.SerializerMethodField()

    class Meta:
        model = Example
        fields = [
            "id", "kind", "name", "answer", "label", "answered_by", "revision", "suggestion",
            "certainty", "split", "lookalikes", "video", "start", "end", "pictures", "media_url",
        ]  # fmt: skip

    def get_pictures(self, example: Example) -> list[str]:
        count = len(example.picture_sizes)
        return [f"/api/v1/examples/{example.pk}/pictures/{n}/" for n in range(count)]

    def get_media_url(self, example: Example) -> str | None:
        """For a clip or a sound that browsers can play."""
        if example.video and example.kind != Kind.FRAME:
            return example.video.stream_url
        return f"/api/v1/examples/{example.pk}/file/" if example.plays_as else None


class OfFacet(serializers.Serializer[Any]):
    facet = serializers.SlugRelatedField(queryset=Facet.objects.all(), slug_field="slug")


class QueueSerializer(OfFacet):
    queue = serializers.ChoiceField(list(queues.QUEUES), default="uncertain")
    label = serializers.CharField(  # type: ignore[assignment]
        default="", help_text='For the queue "labelled": a slug, or - for no label.'
    )
    q = serializers.CharField(default="", max_length=500, help_text='For the queue "search".')
    ids = serializers.ListField(
        child=_id(), max_length=MOST_AT_ONCE, default=list, help_text="In place of a queue."
    )
    after = _id(default=None, allow_null=True, help_text="The last id of the page before.")
    limit = serializers.IntegerField(min_value=1, max_value=MOST_AT_ONCE, default=40)


@extend_schema_serializer(many=False)
class PageSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    results = ExampleSerializer(many=True)


class ChangeSerializer(serializers.Serializer[Any]):
    id = _id()
    answer = serializers.ChoiceField(Answer.choices)
    label = serializers.CharField(allow_null=True, default=None)  # type: ignore[assignment]
    revision = _id(required=False, help_text="With it, a newer answer is not overwritten.")


class ChangesSerializer(OfFacet):
    changes = serializers.ListField(child=ChangeSerializer(), max_length=MOST_AT_ONCE)


class ChangedSerializer(serializers.Serializer[Any]):
    results = ExampleSerializer(many=True)
    clashes = serializers.ListField(
        child=_id(), help_text="Changed by someone else, so left alone."
    )


class HoldSerializer(OfFacet):
    ids = serializers.ListField(child=_id(), max_length=MOST_AT_ONCE)


class FootageSerializer(OfFacet):
    video = _id()
    start = serializers.FloatField(min_value=0, max_value=1e7)
    end = serializers.FloatField(
        min_value=0, max_value=1e7, allow_null=True, default=None, help_text="Null for one frame."
    )
    answer = serializers.ChoiceField(Answer.choices, default=Answer.LABELLED)
    label = serializers.CharField(allow_null=True, default=None)  # type: ignore[assignment]


class ExampleViewSet(mixins.RetrieveModelMixin, viewsets.GenericViewSet[Example]):
    """Photos, frames, clips and sounds to learn from."""

    queryset = Example.objects.none()
    serializer_class = ExampleSerializer
    lookup_value_regex = r"\d{1,18}"
    pagination_class = None
    read_role = Role.CONTRIBUTOR

    def get_queryset(self) -> QuerySet[Example]:
        return Example.objects.visible_to(user_of(self.request))

    @extend_schema(parameters=[QueueSerializer], responses=PageSerializer)
    def list(self, request: Request) -> Response:
        """A page of a queue."""
        wanted = validated(QueueSerializer(data=request.query_params))
        ids, count = wanted.pop("ids"), None
        if not ids:
            ids, count = queues.page_of(user=user_of(request), text=wanted.pop("q"), **wanted)
        results = self._described(ids)
        return Response({"count": len(results) if count is None else count, "results": results})

    @extend_schema(
        request=FootageSerializer,
        responses={202: inline_serializer("ExampleJob", {"job": serializers.IntegerField()})},
    )
    def create(self, request: Request) -> Response:
        """Makes an example of a frame or a span of a video in the library."""
        wanted, user = validated(FootageSerializer(data=request.data)), user_of(request)
        video = get_object_or_404(Video.objects.visible_to(user), pk=wanted["video"])
        label = wanted["facet"].labels.filter(slug=wanted["label"], retired=False).first()
        if wanted["answer"] == Answer.LABELLED and not label:
            raise RefusedError(f'This facet has no label "{wanted["label"]}".')
        wanted.update(video=video, label=label)
        job = services.add_from_footage(user=user, **wanted)
        return Response({"job": job.pk}, 202)

    @extend_schema(request=ChangesSerializer, responses=ChangedSerializer)
    @action(detail=False, methods=["post"])
    def answers(self, request: Request) -> Response:
        """Labels, rejects or clears examples."""
        wanted = validated(ChangesSerializer(data=request.data))
        changes = [services.Change(**change) for change in wanted["changes"]]
        clashes = services.give_answers(
            facet=wanted["facet"], user=user_of(request), changes=changes
        )
        return Response({"results": self._described([c.id for c in changes]), "clashes": clashes})

    @extend_schema(request=HoldSerializer, responses={204: None})
    @action(detail=False, methods=["post"])
    def hold(self, request: Request) -> Response:
        """Keeps unlabelled examples out of other people's queue for five minutes."""
        services.hold(user=user_of(request), **validated(HoldSerializer(data=request.data)))
        return Response(status=204)

    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    @action(
        detail=True,
        url_path=r"pictures/(?P<index>\d{1,2})",
        content_negotiation_class=AcceptAnything,
    )
    def picture(self, request: Request, pk: str, index: str) -> HttpResponseBase:
        example = self.get_object()
        if int(index) >= len(example.picture_sizes):
            raise Http404
        place = place_of_picture(example.pictures, example.picture_sizes, int(index))
        return serve_jpeg(request, *place)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=AcceptAnything)
    def file(self, request: Request, pk: str) -> HttpResponseBase:
        """The file as it was sent, with Range support."""
        example = self.get_object()
        if not example.file:
            raise Http404("This example is a span of a video in the library.")
        content_type = example.plays_as or "application/octet-stream"
        return serve_file(request, example.file, content_type, download_as=example.name)

    def _described(self, ids: Sequence[int]) -> Any:
        related = self.get_queryset().select_related("label", "suggestion", "answered_by", "video")
        by_id = related.in_bulk(ids)
        return ExampleSerializer([by_id[pk] for pk in ids if pk in by_id], many=True).data
