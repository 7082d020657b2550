from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from webapp.common.commands import ReportingCommand
from webapp.taxonomy.services import find_facet, find_version
from webapp.training.evaluating import evaluate


class Command(ReportingCommand):
    help = "Scores a model version on a folder that holds a folder of examples per label."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("folder", type=Path)
        parser.add_argument("--facet", required=True, metavar="SLUG")
        parser.add_argument("--model", type=int, metavar="VERSION", help="Default: the live one.")

    def handle(self, *, folder: Path, facet: str, model: int | None, **options: Any) -> None:
        if not folder.is_dir():
            raise CommandError(f"{folder} is not a folder.")
        version = find_version(find_facet(facet), model)
        with self.progress_bar("Scoring") as progress:
            result = evaluate(folder, version, progress, self.report_bad_file)
        width = max(map(len, result.labels))
        rows = [
            f"{label:{width}} " + "".join(f"{count:4}" for count in row)
            for label, row in zip(result.labels, result.confusion, strict=True)
        ]
        self.report(
            {
                "version": version.number,
                "accuracy": result.accuracy,
                "labels": result.labels,
                "confusion": result.confusion,
                "scores": [asdict(score) for score in result.scores],
            },
            "\n".join([*rows, f"{version}: {result.accuracy:.1%} right (rows are true labels)"]),
        )
