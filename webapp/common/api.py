"""What all of the REST API shares."""

import math
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from django.http import UnreadablePostError
from rest_framework import serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.views import exception_handler

from classifier.errors import ExplainedError
from webapp.common.bodies import allow_body
from webapp.common.errors import RefusedError, TooLargeError

SMALL_FILE_BYTES = 50 * 1024**2


class Pagination(PageNumberPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500


class AcceptAnything(DefaultContentNegotiation):
    """For calls that don't answer in JSON, whose clients may not list it as acceptable."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class SecondsField(serializers.FloatField):
    def __init__(self, **options: Any) -> None:
        limits: dict[str, Any] = {"min_value": 0, "max_value": 1e7}
        super().__init__(**limits | options)

    def to_internal_value(self, data: Any) -> float:
        if math.isnan(seconds := super().to_internal_value(data)):
            self.fail("invalid")
        return seconds


class IdField(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=2**62, **options)


def validated(serializer: "BaseSerializer[Any]") -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def small_file(request: Request) -> "UploadedFile[Any]":
    """The multipart field `file`, for a picture, a sheet or subtitles."""
    allow_body(request._request, SMALL_FILE_BYTES)
    file: UploadedFile[Any] | None = request.FILES.get("file")
    if file is None:
        raise RefusedError("Send one file, as the multipart field `file`.")
    return file


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ExplainedError):
        error = RefusedError(str(error))
    elif isinstance(error, RequestDataTooBig):
        error = TooLargeError(str(error))
    elif isinstance(error, TooManyFilesSent):
        error = TooLargeError("Send 100 files at most in one request.")
    elif isinstance(error, UnreadablePostError):
        error = RefusedError("The request broke off before it was complete.")
    if isinstance(error, RefusedError):
        return Response({"detail": str(error)}, status=error.status)
    return exception_handler(error, context)
