from typing import Any

from django.core.management.base import CommandError, CommandParser

from classifier.recipes.catalogue import RECIPES
from classifier.recipes.similarity import READINGS
from webapp.common.commands import ReportingCommand
from webapp.jobs.models import ACTIVE, Job, State
from webapp.jobs.worker import see_through
from webapp.taxonomy.models import ModelVersion
from webapp.taxonomy.services import find_facet
from webapp.training.launching import default_recipe, start_run
from webapp.training.options import settings_for


class Command(ReportingCommand):
    help = "Trains a new version of a facet's model, and returns when it is done."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--facet", required=True, metavar="SLUG")
        parser.add_argument("--recipe", choices=list(RECIPES), help="Default: the facet's.")
        parser.add_argument("--filter", choices=list(READINGS), default="", help="By similarity.")
        parser.add_argument("--preset", default="default", metavar="NAME")
        parser.add_argument(
            "--set", action="append", default=[], metavar="NAME=VALUE", help="Changes a setting."
        )
        parser.add_argument("--promote", action="store_true", help="Unless it scores worse.")

    def handle(
        self, *, facet: str, recipe: str, preset: str, promote: bool, **options: Any
    ) -> None:
        changes = dict(each.partition("=")[::2] for each in options["set"])
        found = find_facet(facet)
        chosen = RECIPES.get(recipe) or default_recipe(found)
        run = start_run(
            facet=found,
            recipe=chosen,
            settings=settings_for(chosen, preset, changes),
            owner=None,
            promote=promote,
            similarity_filter=options["filter"],
        )
        job = self._wait_for(Job.objects.get(subject=run.subject), "Training")
        if job.state != State.DONE:
            raise CommandError(job.error or "The run was cancelled.")
        version = ModelVersion.objects.get(run=run)
        for reason in job.steps.filter(result__isnull=False).values_list("result", flat=True):
            self.stderr.write(f"It was not put live. {reason}", style_func=str)
        is_live = version.facet.live_version == version
        retagging = Job.objects.filter(subject=version.facet.subject, state__in=ACTIVE).first()
        if is_live and retagging:
            self._wait_for(retagging, "Re-tagging", cancel=False)
        self._report_on(version, is_live)

    def _wait_for(self, job: Job, name: str, *, cancel: bool = True) -> Job:
        with self.progress_bar(name) as progress:
            see_through(job, progress, cancel_on_interrupt=cancel)
        return job

    def _report_on(self, version: ModelVersion, is_live: bool) -> None:
        accuracy, count = version.scores["accuracy"], version.scores["held_out"]
        score = f"{accuracy:.1%} right on {count} held-out examples" if count else "not scored"
        self.report(
            {
                "version": version.number,
                "recipe": version.recipe,
                **version.scores,
                "live": is_live,
            },
            f"{version}: {score}{', and live' * is_live}",
        )
