import socket
from http.client import HTTPConnection
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from webapp.jobs.models import Worker


class Command(BaseCommand):
    help = "Exits with 0 if this machine's web server, or its worker, is up. For health checks."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, metavar="N")
        parser.add_argument("--worker", action="store_true")

    def handle(self, *, port: int, worker: bool, **options: Any) -> None:
        if worker:
            if (
                not Worker.objects.alive()
                .filter(name__startswith=f"{socket.gethostname()}:")
                .exists()
            ):
                raise CommandError("No worker on this machine has reported lately.")
            return
        server = HTTPConnection("127.0.0.1", port, timeout=15)
        try:
            server.request("GET", "/healthz")
            answer = server.getresponse()
        except OSError as error:
            raise CommandError(f"The web server doesn't answer: {error}") from error
        if answer.status != 200:
            raise CommandError(f"Not all parts are up: {answer.read().decode()}")
