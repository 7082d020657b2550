from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.management.base import CommandError, CommandParser

from classifier.exchange.folders import ROOTED, files_under
from webapp.accounts.models import Role, User
from webapp.common.commands import ReportingCommand
from webapp.jobs.models import State
from webapp.jobs.worker import see_through
from webapp.labelling import imports
from webapp.labelling.models import ExampleImport, Outcome
from webapp.taxonomy import editing
from webapp.taxonomy.models import Facet
from webapp.taxonomy.services import find_facet


class Command(ReportingCommand):
    help = "Imports a folder per label of photos, clips or sounds, or exports one."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("action", choices=["import", "export"])
        parser.add_argument(
            "paths",
            nargs="+",
            type=Path,
            metavar="PATH",
            help="A folder, a ZIP archive, a list of links or a Label Studio export.",
        )
        parser.add_argument("--facet", required=True, metavar="SLUG")
        parser.add_argument("--label", metavar="NAME", help="For all of the files.")
        parser.add_argument(
            "--frame-rate", type=float, default=24, help="Of Label Studio's videos."
        )

    def handle(self, *, action: str, paths: list[Path], facet: str, **options: Any) -> None:
        if action == "export":
            self._export(find_facet(facet), paths[0])
            return
        if missing := next((path for path in paths if not path.exists()), None):
            raise CommandError(f"{missing} does not exist.")
        if not options["frame_rate"] >= 1:
            raise CommandError("The frame rate must be at least 1.")
        batch = self._begin(facet, paths[0].resolve().name, options["label"], options["frame_rate"])
        for name, path in _files_in(paths):
            try:
                file = path.open("rb")
            except OSError as error:
                reason = f"This file can't be read: {error.strerror}."
                batch.items.create(path=imports.printable(name), outcome="rejected", reason=reason)
            else:
                with file:
                    imports.add_file(batch=batch, path=name, file=File(file))
        job = imports.start(batch)
        with self.progress_bar("Importing") as progress:
            see_through(job, progress)
        if job.state != State.DONE:
            raise CommandError(job.error or "The import was cancelled.")
        self._report_on(batch)

    def _begin(self, slug: str, name: str, label_name: str | None, rate: float) -> ExampleImport:
        facet = Facet.objects.filter(slug=slug).first()
        facet = facet or editing.add_facet(slug=slug, name=slug.replace("_", " ").capitalize())
        label = editing.label_named(facet, label_name) if label_name else None
        if label_name and not label:
            label = editing.add_label(facet=facet, name=label_name)
            editing.meaning_changed(facet, None)
        return facet.imports.create(name=imports.printable(name), label=label, frame_rate=rate)

    def _report_on(self, batch: ExampleImport) -> None:
        for item in batch.items.exclude(reason=""):
            self.stderr.write(f"{item}: {item.reason}", style_func=str)
        counts = imports.tallies([batch])[batch.pk]
        del counts[Outcome.WAITING]
        self.report(counts, ", ".join(f"{count} {name}" for name, count in counts.items()))

    def _export(self, facet: Facet, target: Path) -> None:
        from webapp.labelling.export import export_examples

        try:
            with target.open("xb") as file:
                file.writelines(export_examples(facet, User(role=Role.ADMIN)))
        except OSError as error:
            raise CommandError(f"{target} can't be written: {error.strerror}.") from error
        self.report({"file": str(target)}, f"Wrote {target}")


def _files_in(paths: list[Path]) -> Iterator[tuple[str, Path]]:
    for given in paths:
        if given.is_dir():
            yield from ((ROOTED + name, path) for name, path in files_under(given))
        else:
            yield given.name, given
