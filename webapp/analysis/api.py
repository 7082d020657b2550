from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.common.api import SecondsField, validated
from webapp.library.api.serializers import SpanSerializer
from webapp.library.models import Video


class WindowSerializer(serializers.Serializer[Any]):
    start = SecondsField(default=0)
    end = SecondsField(default=1e7)


class TrackSerializer(SpanSerializer):
    """Eight items a second, the first half a step after `start`."""

    corners = serializers.ListField(help_text="The court's, as shares of the picture: far first.")
    places = serializers.ListField(
        help_text="Near player, far player: metres from the net's middle."
    )
    boxes = serializers.ListField(help_text="For each of them: left, top, right and bottom.")


class TracksView(APIView):
    @extend_schema(parameters=[WindowSerializer], responses=TrackSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Where the court and the players are, in a tennis video."""
        from webapp.analysis.tennis import tracks_between

        video = get_object_or_404(Video.objects.visible_to(user_of(request)), pk=pk)
        window = validated(WindowSerializer(data=request.query_params))
        return Response([*map(vars, tracks_between(video, **window))])
