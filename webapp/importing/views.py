from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from webapp.accounts.access import role_required, user_of
from webapp.accounts.models import Role
from webapp.importing.models import SeenFile, WatchedFolder
from webapp.jobs.models import ACTIVE, BulkPause, Job
from webapp.library.models import Collection


@require_safe
@role_required(Role.CONTRIBUTOR)
def import_page(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {}
    if user_of(request).is_admin:
        context = {
            "roots": settings.IMPORT_ROOTS,
            "folders": WatchedFolder.objects.select_related("collection"),
            "collections": Collection.objects.all(),
            "paused": BulkPause.objects.exists(),
            "waiting": Job.objects.filter(state__in=ACTIVE, urgency__lt=0).count(),
            "problems": SeenFile.objects.exclude(problem="").order_by("-pk")[:100],
        }
    return render(request, "importing/import.html", context)
