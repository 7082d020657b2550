from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from webapp.accounts.access import user_of
from webapp.common.errors import RefusedError
from webapp.search.api import FILTER_KEYS, QuerySerializer
from webapp.search.models import SavedSearch


@require_safe
def search(request: HttpRequest) -> HttpResponse:
    user, query = user_of(request), QuerySerializer(data=request.GET)
    context: dict[str, Any] = {"saved": SavedSearch.objects.filter(owner=user)}
    if not query.is_valid():
        return render(request, "search/search.html", context | {"errors": query.errors}, status=400)
    wanted = query.validated_data
    try:
        found = query.run_search(user)
    except RefusedError as error:
        return render(
            request, "search/search.html", context | {"errors": {"picture": [error]}}, status=400
        )
    context |= {
        "wanted": wanted,
        "found": found,
        "is_filtered": any(map(wanted.get, (*FILTER_KEYS, "recorded_from", "recorded_to"))),
        "previous_offset": max(0, wanted["offset"] - wanted["limit"]),
        "next_offset": wanted["offset"] + wanted["limit"],
    }
    return render(request, "search/search.html", context)
