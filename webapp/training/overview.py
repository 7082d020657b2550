"""What the pages that change by themselves show."""

from typing import Any

from webapp.jobs.models import Job, State, Step
from webapp.taxonomy.models import Facet
from webapp.training import figures
from webapp.training.models import Run
from webapp.training.report import Report

RUNS_SHOWN = 10


def run_page(run: Run) -> dict[str, Any]:
    epochs = run.standing.get("epochs", [])
    return {
        "facet": run.facet,
        "run": run,
        "job": run.job,
        "is_waiting": not Step.objects.filter(job=run.job, state=State.RUNNING).exists(),
        "epoch": epochs and epochs[-1] | {"number": len(epochs)},
        "charts": figures.charts(epochs),
        "matrix": figures.matrix(Report.of_standing(run)),
    }


def registry_page(facet: Facet) -> dict[str, Any]:
    runs = facet.runs.light().defer("standing")
    trained = {run.version_id: run for run in runs.exclude(version=None)}
    retagging = Job.objects.filter(subject=facet.subject).order_by("-pk").first()
    return {
        "facet": facet,
        "versions": [(each, trained.get(each.pk)) for each in facet.versions.order_by("-number")],
        "unfinished": runs.filter(version=None)[:RUNS_SHOWN],
        "retagging": retagging,
    }
