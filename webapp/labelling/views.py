import json
from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from classifier.recipes.catalogue import RECIPES
from webapp.accounts.access import role_required, user_of
from webapp.accounts.models import Role
from webapp.labelling.overview import data_set_page
from webapp.labelling.queues import QUEUES
from webapp.taxonomy.editing import HOTKEYS
from webapp.taxonomy.models import Facet
from webapp.taxonomy.services import sports


def grid_context(facet: Facet) -> dict[str, Any]:
    """For the template labelling/grid.html."""
    labels = list(facet.labels.filter(merged_into=None).values("slug", "name", "hotkey", "retired"))
    return {"facet": facet, "labels": labels, "labels_json": json.dumps(labels)}


@require_safe
@role_required(Role.CONTRIBUTOR)
def facets(request: HttpRequest) -> HttpResponse:
    in_use = Count("labels", filter=Q(labels__retired=False))
    listed = (
        Facet.objects.annotate(label_count=in_use).select_related("live_version").order_by("pk")
    )
    context = {"facets": listed.prefetch_related("sports")}
    return render(request, "labelling/facets.html", context)


@require_safe
@role_required(Role.CONTRIBUTOR)
def data_set(request: HttpRequest, slug: str) -> HttpResponse:
    facet = get_object_or_404(Facet, slug=slug)
    context = data_set_page(facet, user_of(request)) | {
        "labels": facet.labels.filter(retired=False)
    }
    return render(request, "labelling/data_set.html", context)


@require_safe
@role_required(Role.CONTRIBUTOR)
def labelling(request: HttpRequest, slug: str) -> HttpResponse:
    queue = request.GET.get("queue", "")
    context = grid_context(get_object_or_404(Facet, slug=slug))
    context |= {"queues": QUEUES, "queue": queue if queue in QUEUES else "uncertain"}
    return render(request, "labelling/labelling.html", context)


@require_safe
@role_required(Role.ADMIN)
def facet_settings(request: HttpRequest, slug: str) -> HttpResponse:
    facet = get_object_or_404(Facet, slug=slug)
    context = {
        "facet": facet,
        "sports": sports(),
        "chosen": set(facet.sports.all()),
        "recipes": RECIPES,
    }
    return render(request, "labelling/facet_settings.html", context)


@require_safe
@role_required(Role.ADMIN)
def label_settings(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    facet = get_object_or_404(Facet, slug=slug)
    label = get_object_or_404(facet.labels, pk=pk, merged_into=None)
    context = {
        "facet": facet,
        "label": label,
        "sports": sports(),
        "chosen": set(label.sports.all()),
        "hotkeys": HOTKEYS,
        "others": facet.labels.filter(retired=False).exclude(pk=pk),
        "absorbed": facet.labels.filter(merged_into=label),
    }
    return render(request, "labelling/label_settings.html", context)
