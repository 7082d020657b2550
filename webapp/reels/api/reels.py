from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from classifier.exchange.timelines.formats import FORMATS
from classifier.exchange.timelines.model import Timeline
from webapp.accounts.access import user_of
from webapp.common.api import AcceptAnything, validated
from webapp.common.serving import download_name, serve_made
from webapp.library.models import Video
from webapp.reels import exports, rendering, services
from webapp.reels.api import serializers
from webapp.reels.api.serializers import ReelSerializer
from webapp.reels.models import Reel

A_FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}


@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("mine", bool)]))
class ReelViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[Reel]):
    """Reels, the latest change first."""

    queryset = Reel.objects.none()
    serializer_class = serializers.ReelSummarySerializer
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[Reel]:
        user = user_of(self.request)
        reels = Reel.objects.visible_to(user).select_related("owner")
        return (
            reels.filter(owner=user) if self.request.query_params.get("mine") == "true" else reels
        )

    @extend_schema(responses=ReelSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        return self._shown(self.get_object())

    @extend_schema(request=serializers.ReelEditSerializer, responses={201: ReelSerializer})
    def create(self, request: Request) -> Response:
        wanted = validated(serializers.ReelEditSerializer(data=request.data))
        return self._shown(services.make_reel(owner=user_of(request), **wanted), 201)

    @extend_schema(request=serializers.ReelChangeSerializer, responses=ReelSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """`clips` replaces them all, which is how they are reordered, trimmed and dropped."""
        reel, wanted = (
            self.get_object(),
            validated(serializers.ReelChangeSerializer(data=request.data)),
        )
        return self._shown(services.edit_reel(reel=reel, user=user_of(request), **wanted))

    def destroy(self, request: Request, pk: str) -> Response:
        """Its renders and their links go with it."""
        services.delete_reel(reel=self.get_object(), user=user_of(request))
        return Response(status=204)

    @extend_schema(request=serializers.ClipSerializer, responses=ReelSerializer)
    @action(detail=True, methods=["post"])
    def clips(self, request: Request, pk: str) -> Response:
        """Adds a clip at the end."""
        reel, clip = self.get_object(), validated(serializers.ClipSerializer(data=request.data))
        return self._shown(services.add_clip(reel=reel, user=user_of(request), clip=clip))

    @extend_schema(
        request=serializers.RenderOptionsSerializer, responses={202: serializers.RenderSerializer}
    )
    @action(detail=True, methods=["post"])
    def render(self, request: Request, pk: str) -> Response:
        reel, user = self.get_object(), user_of(request)
        options = validated(serializers.RenderOptionsSerializer(data=request.data))
        spans = [(c.video_id, c.start, c.end) for c in services.clips_to_use(reel, user)]
        made = rendering.start_render(
            owner=user, title=reel.title, spans=spans, reel=reel, **options
        )
        return Response(serializers.RenderSerializer(made).data, 202)

    @extend_schema(parameters=[serializers.ExportSerializer], responses=A_FILE)
    @action(detail=True, content_negotiation_class=AcceptAnything)
    def export(self, request: Request, pk: str) -> HttpResponseBase:
        """As a timeline that points at the originals."""
        reel, user = self.get_object(), user_of(request)
        wanted = validated(serializers.ExportSerializer(data=request.query_params))
        clips = services.clips_to_use(reel, user)
        return _exported(exports.reel_timeline(reel.title, clips, wanted["folder"], user), wanted)

    def _shown(self, reel: Reel, status: int = 200) -> Response:
        return Response(ReelSerializer(reel, context={"user": user_of(self.request)}).data, status)


class EventExportView(APIView):
    content_negotiation_class = AcceptAnything

    @extend_schema(parameters=[serializers.EventExportSerializer], responses=A_FILE)
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """A video's events, without the suggestions that nobody has accepted."""
        video = get_object_or_404(Video.objects.visible_to(user_of(request)), pk=pk)
        wanted = validated(serializers.EventExportSerializer(data=request.query_params))
        timeline = exports.event_timeline(
            video, wanted["facet"], wanted["folder"], user_of(request)
        )
        return _exported(timeline, wanted)


def _exported(timeline: Timeline, wanted: dict[str, Any]) -> HttpResponseBase:
    chosen = FORMATS[wanted["to"]]
    content, name = (
        chosen.write(timeline, wanted["handles"]),
        download_name(timeline.title, chosen.suffix),
    )
    return serve_made(iter([content]), "application/octet-stream", name)
