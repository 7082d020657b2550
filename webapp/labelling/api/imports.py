from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.common.api import validated
from webapp.common.bodies import allow_body
from webapp.common.errors import RefusedError
from webapp.labelling import imports
from webapp.labelling.models import ExampleImport, ImportItem
from webapp.labelling.overview import visible_imports
from webapp.library.uploads import check_room
from webapp.taxonomy.models import Facet


class ExampleImportSerializer(serializers.ModelSerializer[ExampleImport]):
    facet = serializers.CharField(source="facet.slug")
    state = serializers.CharField(source="job.state", allow_null=True)
    counts = serializers.SerializerMethodField()

    class Meta:
        model = ExampleImport
        fields = ["id", "facet", "name", "job", "state", "counts", "created_at"]

    @extend_schema_field(serializers.DictField(child=serializers.IntegerField()))
    def get_counts(self, batch: ExampleImport) -> dict[str, int]:
        """`added`, `duplicates`, `rejected` and `waiting`."""
        return imports.tallies([batch])[batch.pk]


class FilesSerializer(serializers.Serializer[Any]):
    file = serializers.ListField(child=serializers.FileField(allow_empty_file=True))
    path = serializers.ListField(
        child=serializers.CharField(max_length=2000),
        default=list,
        help_text="For each file in turn, with its folders. Default: its name.",
    )
    more = serializers.BooleanField(default=False, help_text="Wait for more files before starting.")


class BeginSerializer(FilesSerializer):
    facet = serializers.SlugRelatedField(queryset=Facet.objects.all(), slug_field="slug")
    label = serializers.CharField(default="", help_text="A slug, for all of the files.")  # type: ignore[assignment]
    unlabelled = serializers.BooleanField(default=False, help_text="Ignore the folders' names.")
    frame_rate = serializers.FloatField(
        min_value=1, max_value=1000, default=24, help_text="Of a Label Studio project's videos."
    )


class ProblemSerializer(serializers.ModelSerializer[ImportItem]):
    class Meta:
        model = ImportItem
        fields = ["path", "outcome", "reason"]


class ExampleImportViewSet(
    mixins.ListModelMixin,
    mixins.RetrieveModelMixin,
    mixins.DestroyModelMixin,
    viewsets.GenericViewSet[ExampleImport],
):
    """Photos, clips, sounds, ZIP archives, lists of links and Label Studio exports."""

    queryset = ExampleImport.objects.none()
    serializer_class = ExampleImportSerializer
    parser_classes = [MultiPartParser]
    lookup_value_regex = r"\d{1,18}"
    read_role = Role.CONTRIBUTOR

    def get_queryset(self) -> QuerySet[ExampleImport]:
        return visible_imports(user_of(self.request))

    @extend_schema(request=BeginSerializer, responses={202: ExampleImportSerializer})
    def create(self, request: Request) -> Response:
        """Takes up to 100 files. With `more`, send the rest to the import's `files/`."""
        wanted = self._read(BeginSerializer)
        label = wanted["facet"].labels.filter(slug=wanted["label"], retired=False).first()
        if wanted["label"] and not label:
            raise RefusedError(f'This facet has no label "{wanted["label"]}".')
        first = imports.printable(wanted["path"][0])
        several = len(wanted["path"]) > 1 and "/" not in first
        batch = ExampleImport.objects.create(
            facet=wanted["facet"],
            name=first.partition("/")[0][:280] + " and others" * several,
            owner=user_of(request),
            label=label,
            use_folders=not wanted["unlabelled"],
            frame_rate=wanted["frame_rate"],
        )
        return self._add(batch, wanted)

    @extend_schema(request=FilesSerializer, responses={202: ExampleImportSerializer})
    @action(detail=True, methods=["post"])
    def files(self, request: Request, pk: str) -> Response:
        return self._add(self.get_object(), self._read(FilesSerializer))

    @extend_schema(responses=ProblemSerializer(many=True))
    @action(detail=True)
    def problems(self, request: Request, pk: str) -> Response:
        """The files that were left out, each with the reason."""
        items: Any = self.get_object().items.exclude(reason="")
        page: Any = self.paginate_queryset(items)
        return self.get_paginated_response(ProblemSerializer(page, many=True).data)

    def perform_destroy(self, instance: ExampleImport) -> None:
        imports.undo(instance, user_of(self.request))

    def _read(self, kind: type[FilesSerializer]) -> dict[str, Any]:
        check_room(int(self.request.headers.get("Content-Length") or 0))
        allow_body(self.request._request, settings.MAX_UPLOAD_BYTES)
        wanted = validated(kind(data=self.request.data))
        wanted["path"] = wanted["path"] or [file.name for file in wanted["file"]]
        if not wanted["file"] or len(wanted["path"]) != len(wanted["file"]):
            raise RefusedError("Send some files as `file`, and a `path` for each or for none.")
        return wanted

    def _add(self, batch: ExampleImport, wanted: dict[str, Any]) -> Response:
        for path, file in zip(wanted["path"], wanted["file"], strict=True):
            imports.add_file(batch=batch, path=path, file=file)
        if not wanted["more"]:
            imports.start(batch)
        return Response(ExampleImportSerializer(batch).data, 202)
