import uuid
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers, viewsets
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.common.api import AcceptAnything, small_file
from webapp.library.api.serializers import FileSerializer
from webapp.search.models import QueryPicture, SavedSearch

FILTER_KEYS = ("sport", "label", "collection", "tag", "year", "length", "uploader")


def _many(help_text: str) -> Any:
    child = serializers.CharField(max_length=240)
    return serializers.ListField(child=child, max_length=50, required=False, help_text=help_text)


class QuerySerializer(serializers.Serializer[Any]):
    q = serializers.CharField(max_length=500, allow_blank=True, default="")
    picture = serializers.PrimaryKeyRelatedField(
        queryset=QueryPicture.objects.all(),
        pk_field=serializers.UUIDField(),
        default=None,
        allow_null=True,
        help_text="From POST /search/pictures/. It is searched by in place of `q`.",
        error_messages={"does_not_exist": "That picture has expired. Search by it again."},
    )
    video = serializers.IntegerField(min_value=1, max_value=2**62, required=False)
    sport = _many("Slugs.")
    label = _many("As facet:label.")
    collection = _many("Ids.")
    tag = _many("Names.")
    year = _many("Of recording.")
    length = _many("short, medium, long or match.")
    uploader = _many("Usernames.")
    recorded_from = serializers.DateField(required=False)
    recorded_to = serializers.DateField(required=False)
    limit = serializers.IntegerField(min_value=1, max_value=200, default=24)
    offset = serializers.IntegerField(min_value=0, max_value=1000, default=0)

    def run_search(self, user: Any, **changes: Any) -> Any:
        from webapp.search.services import Query, search

        wanted = self.validated_data
        query = Query(
            text=wanted["q"],
            picture=wanted["picture"],
            video=wanted.get("video"),
            chosen={key: wanted[key] for key in FILTER_KEYS if wanted.get(key)},
            first_day=wanted.get("recorded_from"),
            last_day=wanted.get("recorded_to"),
            limit=wanted["limit"],
            offset=wanted["offset"],
        )
        return search(user=user, query=replace(query, **changes))


class HitSerializer(serializers.Serializer[Any]):
    video = serializers.IntegerField()
    filename = serializers.CharField()
    title = serializers.CharField()
    sport = serializers.CharField(allow_null=True)
    start = serializers.FloatField()
    end = serializers.FloatField()
    score = serializers.FloatField(help_text="From 0 to 1. It orders one search's results.")
    matched = serializers.CharField(
        help_text="exact, details, subtitle, event, picture, label or filters."
    )
    text = serializers.CharField()
    thumbnail_url = serializers.CharField(allow_null=True)
    stream_url = serializers.CharField(allow_null=True)


class OptionSerializer(serializers.Serializer[Any]):
    value = serializers.CharField()
    name = serializers.CharField()
    count = serializers.IntegerField()
    chosen = serializers.BooleanField()


class FilterSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    name = serializers.CharField()
    options = OptionSerializer(many=True)


class FoundSerializer(serializers.Serializer[Any]):
    results = HitSerializer(many=True)
    more = serializers.BooleanField()
    videos = serializers.IntegerField(help_text="How many videos match.")
    filters = FilterSerializer(many=True)


class SearchView(APIView):
    @extend_schema(parameters=[QuerySerializer], responses=FoundSerializer)
    def get(self, request: Request) -> Response:
        """Finds spans of videos by words or by a picture, best first."""
        query = QuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        return Response(FoundSerializer(query.run_search(user_of(request))).data)


class PicturesView(APIView):
    parser_classes = [MultiPartParser]
    write_role = Role.VIEWER

    @extend_schema(
        request=FileSerializer,
        responses={201: inline_serializer("QueryPicture", {"id": serializers.UUIDField()})},
    )
    def post(self, request: Request) -> Response:
        """Takes a picture to search by. It is kept for 30 days, or while a saved search uses it."""
        from webapp.search.services import remember_picture

        file: Any = small_file(request)
        return Response({"id": remember_picture(owner=user_of(request), file=file).pk}, 201)


class PictureView(APIView):
    content_negotiation_class = AcceptAnything

    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: uuid.UUID) -> HttpResponse:
        """Only for whoever sent it, since it may be a frame of a restricted video."""
        picture = get_object_or_404(QueryPicture, pk=pk, owner=user_of(request))
        return HttpResponse(bytes(picture.jpeg), "image/jpeg", headers={"Cache-Control": "private"})


class SavedSearchSerializer(serializers.ModelSerializer[SavedSearch]):
    class Meta:
        model = SavedSearch
        fields = ["id", "name", "query"]


class SavedSearchViewSet(
    mixins.ListModelMixin,
    mixins.CreateModelMixin,
    mixins.DestroyModelMixin,
    viewsets.GenericViewSet[SavedSearch],
):
    """Your own saved searches."""

    queryset = SavedSearch.objects.none()
    serializer_class = SavedSearchSerializer
    write_role = Role.VIEWER

    def get_queryset(self) -> QuerySet[SavedSearch]:
        return SavedSearch.objects.filter(owner=user_of(self.request))

    def perform_create(self, serializer: Any) -> None:
        serializer.save(owner=user_of(self.request))
