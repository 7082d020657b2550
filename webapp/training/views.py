import json
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from classifier.recipes.catalogue import RECIPES
from classifier.recipes.similarity import READINGS
from webapp.accounts.access import role_required
from webapp.accounts.models import Role
from webapp.common.errors import RefusedError
from webapp.jobs.announcements import wake_workers
from webapp.jobs.models import Queue, State
from webapp.labelling.views import grid_context
from webapp.taxonomy.models import Facet, ModelVersion
from webapp.training import figures, overview
from webapp.training.comparing import compare
from webapp.training.launching import default_recipe, estimate
from webapp.training.models import Run
from webapp.training.options import described
from webapp.training.preview import preview
from webapp.training.report import Report


@require_safe
@role_required(Role.ADMIN)
def launch(request: HttpRequest, slug: str) -> HttpResponse:
    facet = get_object_or_404(Facet, slug=slug)
    wake_workers(Queue.TRAINING, get_ready=True)  # Keras loads while the admin reads the page.
    recommended = default_recipe(facet)
    recipe = RECIPES.get(request.GET.get("recipe", ""), recommended)
    preset = name if (name := request.GET.get("preset", "")) in recipe.presets else "default"
    context = {
        "facet": facet,
        "recipes": RECIPES.values(),
        "recipe": recipe,
        "recommended": recommended,
        "readings": READINGS,
        "preset": preset,
        "settings": described(recipe.presets[preset]),
        "estimate": estimate(facet, recipe, recipe.presets[preset]),
    }
    return render(request, "training/launch.html", context)


@require_safe
@role_required(Role.ADMIN)
def run(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Run.objects.light(), pk=pk)
    if found.version and found.job and found.job.state == State.DONE:
        return redirect(found.version)
    return render(request, "training/run.html", overview.run_page(found))


@require_safe
@role_required(Role.ADMIN)
def registry(request: HttpRequest, slug: str) -> HttpResponse:
    context = overview.registry_page(get_object_or_404(Facet, slug=slug))
    return render(request, "training/registry.html", context)


@require_safe
@role_required(Role.ADMIN)
def version(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    found = _version(slug, number)
    context = grid_context(found.facet) | {"version": found}
    if trained := Run.objects.filter(version=found).defer("predictions", "fitted").first():
        report = Report.of_held_out(trained)
        context |= {
            "run": trained,
            "twin": _twin(trained),
            "unfiltered": json.dumps(
                {"facet": slug, "recipe": trained.recipe, "settings": trained.settings}
            ),
            "report": report,
            "matrix": figures.matrix(report),
            "charts": figures.charts(trained.standing.get("epochs", [])),
            "settings": described(trained.recipe_settings),
        }
    return render(request, "training/version.html", context)


@require_safe
@role_required(Role.ADMIN)
def comparison(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    """A part of the version's page. It runs models, so it is loaded after the rest."""
    found = _version(slug, number)
    facet, others = found.facet, found.facet.versions.exclude(pk=found.pk).order_by("-number")
    rival = facet.previous_version if found.is_live else facet.live_version
    rival = next((v for v in others if str(v.number) == request.GET.get("against")), rival)
    context: dict[str, Any] = {"facet": facet, "version": found, "others": others}
    try:
        if rival := rival or others.first():
            context["comparison"] = context["with_live"] = compare(found, rival)
        if not found.is_live:
            context["preview"] = preview(found)
            if rival != facet.live_version:
                context["with_live"] = facet.live_version and compare(found, facet.live_version)
    except RefusedError as error:
        context["problem"] = str(error)
    return render(request, "training/comparison.html", context)


def _twin(run: Run) -> Run | None:
    """The latest run that differs only in whether it was filtered."""
    alike = run.facet.runs.light().filter(recipe=run.recipe, version__isnull=False)
    others = (
        alike.filter(similarity_filter="")
        if run.similarity_filter
        else alike.exclude(similarity_filter="")
    )
    return next((each for each in others if each.settings == run.settings), None)


def _version(slug: str, number: int) -> ModelVersion:
    if number >= 2**31:
        raise Http404
    return get_object_or_404(ModelVersion, facet__slug=slug, number=number)
