from collections.abc import Callable

from django.db.models import Max, QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.jobs import services
from webapp.jobs.models import Job, State
from webapp.jobs.overview import visible_jobs


class JobSerializer(serializers.ModelSerializer[Job]):
    owner = serializers.CharField(source="owner.username", allow_null=True, read_only=True)
    attempts = serializers.IntegerField(allow_null=True, help_text="The most that a step took.")

    class Meta:
        model = Job
        fields = [
            "id", "kind", "subject", "title", "owner", "state", "activity", "progress", "attempts",
            "error", "created_at", "finished_at",
        ]  # fmt: skip


@extend_schema_view(
    list=extend_schema(
        parameters=[OpenApiParameter("state", enum=State.values), OpenApiParameter("subject")]
    )
)
class JobViewSet(viewsets.ReadOnlyModelViewSet[Job]):
    """Background work, newest first."""

    queryset = Job.objects.none()
    serializer_class = JobSerializer
    read_role = Role.CONTRIBUTOR

    def get_queryset(self) -> QuerySet[Job]:
        query = self.request.query_params
        wanted = {name: query[name] for name in ("state", "subject") if name in query}
        jobs = visible_jobs(user_of(self.request)).filter(**wanted)
        return jobs.annotate(attempts=Max("steps__attempts")).order_by("-pk")

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Stops the job. What it has saved stays."""
        return self._apply(services.cancel)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Carries on with a failed or cancelled job."""
        return self._apply(services.retry)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="do-next")
    def do_next(self, request: Request, pk: str) -> Response:
        """Moves the job to the front of its queues."""
        return self._apply(services.do_next)

    def _apply(self, service: Callable[[Job], None]) -> Response:
        job = self.get_object()
        if not user_of(self.request).may_manage(job.owner_id):
            raise PermissionDenied("Only an admin can change someone else's job.")
        service(job)
        return Response(self.get_serializer(self.get_object()).data)
