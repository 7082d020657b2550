from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.common.api import IdField, SecondsField, validated
from webapp.common.errors import RefusedError
from webapp.labelling import spans
from webapp.labelling.api.examples import OfFacet
from webapp.library.models import Event, Video


class LabelledSpanSerializer(OfFacet):
    id = serializers.IntegerField(read_only=True)
    video = IdField(source="video_id")
    label = serializers.CharField(  # type: ignore[assignment]
        source="label.slug", allow_null=True, help_text="Null says that no label fits."
    )
    start = SecondsField()
    end = SecondsField()
    replaces = IdField(allow_null=True, default=None, write_only=True)


class SpanViewSet(mixins.DestroyModelMixin, viewsets.GenericViewSet[Event]):
    """People's labels for spans of a video. The video's timeline lists them."""

    queryset = Event.objects.none()
    serializer_class = LabelledSpanSerializer
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[Event]:
        return spans.by_people().filter(video__in=Video.objects.visible_to(user_of(self.request)))

    @extend_schema(responses={201: LabelledSpanSerializer})
    def create(self, request: Request) -> Response:
        """It wins over any model, and becomes an example. To move one, name it in `replaces`."""
        wanted, user = validated(LabelledSpanSerializer(data=request.data)), user_of(request)
        video = get_object_or_404(Video.objects.visible_to(user), pk=wanted.pop("video_id"))
        slug = wanted.pop("label")["slug"]
        label = wanted["facet"].labels.filter(slug=slug, retired=False).first()
        if slug and not label:
            raise RefusedError(f'This facet has no label "{slug}".')
        made = spans.label_span(video=video, label=label, author=user, **wanted)
        return Response(LabelledSpanSerializer(made).data, 201)

    def perform_destroy(self, instance: Any) -> None:
        spans.remove_span(instance)
