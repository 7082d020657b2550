"""What those who run Sideline look at."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from rest_framework.request import Request
from rest_framework.views import APIView

from webapp.accounts.access import role_required
from webapp.accounts.models import Act, Role
from webapp.common.api import AcceptAnything
from webapp.jobs.overview import fleet
from webapp.server.metrics import REGISTRY


class MetricsView(APIView):
    content_negotiation_class = AcceptAnything
    read_role = Role.ADMIN
    schema = None

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(REGISTRY), CONTENT_TYPE_LATEST)


@require_safe
@role_required(Role.ADMIN)
def workers(request: HttpRequest) -> HttpResponse:
    return render(request, "server/workers.html", fleet())


@require_safe
@role_required(Role.ADMIN)
def record(request: HttpRequest) -> HttpResponse:
    page = Paginator(Act.objects.all(), 100).get_page(request.GET.get("page"))
    return render(request, "server/record.html", {"page": page, "query": request.GET})
