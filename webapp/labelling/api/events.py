from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.common.api import IdField, SecondsField, small_file, validated
from webapp.common.errors import RefusedError
from webapp.labelling import events, tagging
from webapp.labelling.api.spans import LabelledSpanSerializer
from webapp.labelling.models import Keypad
from webapp.library.api.serializers import FileSerializer
from webapp.library.models import Event, Video

FREE_KEYS = "123456789abcdghstuvxyz"
"""Those that the player and the span marks leave."""


class TagSerializer(serializers.Serializer[Any]):
    video = IdField()
    name = serializers.CharField(max_length=80)
    start = SecondsField()
    end = SecondsField()
    note = serializers.CharField(max_length=2000, allow_blank=True, default="")


class CorrectionSerializer(serializers.Serializer[Any]):
    label = serializers.CharField(required=False)  # type: ignore[assignment]
    start = SecondsField(required=False)
    end = SecondsField(required=False)
    note = serializers.CharField(max_length=2000, allow_blank=True, required=False)


class EventViewSet(viewsets.GenericViewSet[Event]):
    """Single events. A video's timeline lists them."""

    queryset = Event.objects.none()
    serializer_class = LabelledSpanSerializer
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[Event]:
        videos = Video.objects.visible_to(user_of(self.request))
        return Event.objects.filter(video__in=videos, covers_video=False)

    @extend_schema(request=TagSerializer, responses={201: LabelledSpanSerializer})
    def create(self, request: Request) -> Response:
        """Tags an event. A new name becomes a label of the facet `tagged`."""
        wanted, user = validated(TagSerializer(data=request.data)), user_of(request)
        wanted["video"] = get_object_or_404(Video.objects.visible_to(user), pk=wanted["video"])
        return Response(LabelledSpanSerializer(tagging.tag(author=user, **wanted)).data, 201)

    @extend_schema(request=CorrectionSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Gives the person's event that takes its place, which has another id."""
        event, changes = self.get_object(), validated(CorrectionSerializer(data=request.data))
        if slug := changes.get("label"):
            changes["label"] = event.facet.labels.filter(slug=slug, retired=False).first()
            if changes["label"] is None:
                raise RefusedError(f'This facet has no label "{slug}".')
        made = events.correct(event=event, author=user_of(request), **changes)
        return Response(LabelledSpanSerializer(made).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def accept(self, request: Request, pk: str) -> Response:
        """Makes a suggestion a fact."""
        made = events.correct(event=self.get_object(), author=user_of(request))
        return Response(LabelledSpanSerializer(made).data)

    def destroy(self, request: Request, pk: str) -> Response:
        """An automatic one stays deleted, whatever later analysis finds."""
        events.delete(event=self.get_object(), author=user_of(request))
        return Response(status=204)


class EventFileSerializer(FileSerializer):
    offset = SecondsField(min_value=-1e7, default=0, help_text="Added to every time.")


class ImportedEventsSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    outside = serializers.IntegerField(help_text="Beyond the video's ends, and left out.")


class EventImportView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=EventFileSerializer, responses=ImportedEventsSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Takes events from Sportscode XML or CSV."""
        video = get_object_or_404(Video.objects.visible_to(user_of(request)), pk=pk)
        content, offset = (
            small_file(request).read(),
            validated(EventFileSerializer(data=request.data))["offset"],
        )
        done = tagging.import_events(
            video=video, content=content, author=user_of(request), offset=offset
        )
        return Response(ImportedEventsSerializer(done).data)


class KeySerializer(serializers.Serializer[Any]):
    key = serializers.ChoiceField(list(FREE_KEYS))
    name = serializers.CharField(max_length=80)
    lead = SecondsField(max_value=600, help_text="How long before the key press an event starts.")
    lag = SecondsField(max_value=600, help_text="How long after it the event ends.")


class KeypadSerializer(serializers.Serializer[Any]):
    keys = KeySerializer(many=True)

    def validate_keys(self, keys: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if len({each["key"] for each in keys}) < len(keys):
            raise serializers.ValidationError("Each key can tag only one kind of event.")
        if any(each["lead"] + each["lag"] < 0.1 for each in keys):
            raise serializers.ValidationError("Give each key a lead or a lag.")
        return keys


class KeypadView(APIView):
    read_role = Role.CONTRIBUTOR
    serializer_class = KeypadSerializer

    def get(self, request: Request) -> Response:
        """Your own hot keys for tagging."""
        keypad = Keypad.objects.filter(owner=user_of(request)).first()
        return Response({"keys": keypad.keys if keypad else []})

    def put(self, request: Request) -> Response:
        wanted = validated(KeypadSerializer(data=request.data))
        Keypad.objects.update_or_create(owner=user_of(request), defaults=wanted)
        return Response(wanted)
