from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from webapp.accounts.access import role_required, user_of
from webapp.accounts.models import Role
from webapp.jobs.overview import overview


@require_safe
@role_required(Role.CONTRIBUTOR)
def jobs(request: HttpRequest) -> HttpResponse:
    return render(request, "jobs/jobs.html", overview(user_of(request)))
