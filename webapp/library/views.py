import json
from collections import defaultdict
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from webapp.accounts.access import role_required, user_of
from webapp.accounts.models import Role, User
from webapp.jobs import services as jobs
from webapp.library.api.serializers import VideoSerializer
from webapp.library.listing import PAGE_SIZE, library_page
from webapp.library.models import Collection, Video
from webapp.taxonomy.models import Facet, Label
from webapp.taxonomy.services import sports


@require_safe
def library(request: HttpRequest) -> HttpResponse:
    return render(request, "library/library.html", library_page(user_of(request), request.GET))


@require_safe
def video(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    found = get_object_or_404(Video.objects.visible_to(user).with_status(), pk=pk)
    jobs.stop_putting_off(found.subject)
    context = {
        "video": found,
        "copies": Video.objects.visible_to(user).filter(copies=found),
        "collections": Collection.objects.visible_to(user),
        "state": json.dumps(VideoSerializer(found).data),
        "sports": sports(),
        "facets_json": json.dumps(_facets() if user.can_contribute else []),
        "may_manage": user.may_manage(found.uploader_id),
    }
    return render(request, "library/video.html", context)


@require_safe
def collections(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    counted = Count("videos", filter=Q(videos__binned_at=None))
    listed = Collection.objects.visible_to(user).annotate(count=counted).order_by("name")
    context = {
        "collections": listed.prefetch_related("members"),
        "people": User.objects.filter(is_active=True).exclude(role=Role.ADMIN).order_by("username"),
    }
    return render(request, "library/collections.html", context)


@require_safe
@role_required(Role.CONTRIBUTOR)
def bin_page(request: HttpRequest) -> HttpResponse:
    binned = Video.objects.binned_for(user_of(request)).order_by("-binned_at")
    page = Paginator(binned, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "library/bin.html", {"page": page, "query": request.GET})


def _facets() -> list[dict[str, Any]]:
    """For labelling spans."""
    labels: dict[int, dict[str, Any]] = defaultdict(dict)
    in_use = Label.objects.filter(retired=False).order_by("pk")
    for facet, slug, name, sport in in_use.values_list("facet", "slug", "name", "sports__slug"):
        label = labels[facet].setdefault(slug, {"slug": slug, "name": name, "sports": []})
        label["sports"] += [sport] * bool(sport)
    return [
        {
            "slug": facet.slug,
            "name": facet.name,
            "filled_by": facet.filled_by,
            "none": facet.none_name,
            "sports": [sport.slug for sport in facet.sports.all()],
            "labels": list(labels[facet.pk].values()),
        }
        for facet in Facet.objects.prefetch_related("sports")
    ]
