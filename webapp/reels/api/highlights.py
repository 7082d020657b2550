from typing import Any

from django.db.models import QuerySet
from django.http import QueryDict
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.common.api import IdField, validated
from webapp.common.errors import RefusedError
from webapp.library.models import Collection, Video
from webapp.reels.api.serializers import ClipSerializer, TasteSerializer
from webapp.reels.describing import described
from webapp.reels.models import Preset
from webapp.search.api import QuerySerializer

MOST_HITS, HITS_A_VIDEO = 300, 30


class WishSerializer(TasteSerializer):
    videos = serializers.ListField(child=IdField(), max_length=1000, required=False)
    collection = IdField(required=False)
    search = serializers.CharField(
        max_length=4000, allow_blank=True, required=False, help_text="A search's query string."
    )


class HighlightsSerializer(serializers.Serializer[Any]):
    seconds = serializers.FloatField(
        help_text="Less than was asked for where little is worth showing."
    )
    clips = ClipSerializer(many=True)


class HighlightsView(APIView):
    write_role = Role.VIEWER

    @extend_schema(request=WishSerializer, responses=HighlightsSerializer)
    def post(self, request: Request) -> Response:
        """Chooses clips from some videos, a collection or a search. It stores nothing."""
        from classifier.analysis.highlights.evidence import Taste
        from webapp.reels import highlights

        wish, user = validated(WishSerializer(data=request.data)), user_of(request)
        sources = {
            name: wish.pop(name) for name in ("videos", "collection", "search") if name in wish
        }
        if len(sources) != 1:
            raise RefusedError("Send one of `videos`, `collection` and `search`.")
        videos, found = Video.objects.visible_to(user), None
        if "search" in sources:
            query = QuerySerializer(data=QueryDict(sources["search"]))
            asked = validated(query)
            results = query.run_search(
                user, limit=MOST_HITS, offset=0, hits_a_video=HITS_A_VIDEO
            ).results
            found = highlights.found_by(results, asked["q"], asked.get("label", []))
            videos = videos.filter(pk__in=found)
        elif "collection" in sources:
            videos = videos.filter(
                collection=Collection.objects.chosen_by(user, sources["collection"])
            )
        elif (videos := videos.filter(pk__in=sources["videos"])).count() < len(
            {*sources["videos"]}
        ):
            raise RefusedError("One of these videos is not there.")
        picks = highlights.highlights_of(videos, Taste(**wish), found)
        seconds = round(sum(pick.end - pick.start for pick in picks), 3)
        return Response({"seconds": seconds, "clips": described(map(vars, picks), user)})


class PresetSerializer(serializers.ModelSerializer[Preset]):
    taste = TasteSerializer()

    class Meta:
        model = Preset
        fields = ["id", "name", "taste"]


class PresetViewSet(
    mixins.ListModelMixin,
    mixins.CreateModelMixin,
    mixins.DestroyModelMixin,
    viewsets.GenericViewSet[Preset],
):
    """Your own presets for highlights. Saving one under a name that you have replaces it."""

    queryset = Preset.objects.none()
    serializer_class = PresetSerializer
    lookup_value_regex = r"\d{1,18}"
    write_role = Role.VIEWER

    def get_queryset(self) -> QuerySet[Preset]:
        return Preset.objects.filter(owner=user_of(self.request))

    def perform_create(self, serializer: Any) -> None:
        sent = serializer.validated_data
        serializer.instance, _ = Preset.objects.update_or_create(
            owner=user_of(self.request), name=sent["name"], defaults=sent
        )
