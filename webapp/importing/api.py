from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.importing.models import WatchedFolder
from webapp.jobs import services as jobs


class WatchedFolderSerializer(serializers.ModelSerializer[WatchedFolder]):
    path = serializers.CharField(max_length=1000)

    class Meta:
        model = WatchedFolder
        fields = ["id", "path", "in_place", "collection", "scanned_at", "problem"]
        read_only_fields = ["scanned_at", "problem"]


class EstimateSerializer(serializers.Serializer[Any]):
    files = serializers.IntegerField()
    size = serializers.IntegerField()
    footage_seconds = serializers.FloatField()
    work_seconds = serializers.FloatField()
    disk = serializers.IntegerField()
    summary = serializers.CharField(source="__str__")


class WatchedFolderViewSet(
    mixins.ListModelMixin,
    mixins.CreateModelMixin,
    mixins.DestroyModelMixin,
    viewsets.GenericViewSet[WatchedFolder],
):
    """Folders on the server whose videos are imported as they appear."""

    queryset = WatchedFolder.objects.all()
    serializer_class = WatchedFolderSerializer
    read_role = write_role = Role.ADMIN

    def perform_create(self, serializer: Any) -> None:
        from webapp.importing.watching import watch

        wanted = {"in_place": False, "collection": None} | serializer.validated_data
        serializer.instance = watch(owner=user_of(self.request), **wanted)

    def perform_destroy(self, instance: WatchedFolder) -> None:
        from webapp.importing.watching import stop_watching

        stop_watching(instance)

    @extend_schema(responses=EstimateSerializer)
    @action(detail=False, methods=["post"])
    def estimate(self, request: Request) -> Response:
        """The time and disk that watching this folder would take."""
        from webapp.importing.watching import estimate_for

        wanted = self.get_serializer(data=request.data)
        wanted.is_valid(raise_exception=True)
        in_place = wanted.validated_data.get("in_place", False)
        estimate = estimate_for(wanted.validated_data["path"], in_place=in_place)
        return Response(EstimateSerializer(estimate).data)


class PauseView(APIView):
    """Holds back imports and other bulk work. Uploads carry on."""

    read_role = write_role = Role.ADMIN

    @extend_schema(request=None, responses={204: None})
    def put(self, request: Request) -> Response:
        jobs.pause_bulk_work(paused=True)
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        jobs.pause_bulk_work(paused=False)
        return Response(status=204)
