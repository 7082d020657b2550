from typing import Any

from django.core.management.base import CommandError, CommandParser

from webapp.accounts.models import Role, User
from webapp.common.commands import ReportingCommand
from webapp.common.tags import clock


class Command(ReportingCommand):
    help = "Searches the whole library, best first."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("text")
        parser.add_argument("--limit", type=int, default=24, metavar="N")

    def handle(self, *, text: str, limit: int, **options: Any) -> None:
        from webapp.search.api import HitSerializer
        from webapp.search.services import Query, search

        if limit < 1 or not text.strip():
            raise CommandError("Give some words to search for, and a limit of at least 1.")
        found = search(user=User(role=Role.ADMIN), query=Query(text=text.strip(), limit=limit))
        for hit in found.results:
            span = f"{clock(hit['start'])}-{clock(hit['end'])}"
            line = f"{hit['score']:.2f}  {hit['filename']}  {span}  {hit['text']}"
            self.report(HitSerializer(hit).data, line.rstrip())
        if not found.results:
            self.stderr.write("Nothing matches.")
