from typing import Any

from django.contrib.auth.management.commands import createsuperuser
from django.core.management.base import CommandParser

from webapp.accounts.models import User


class Command(createsuperuser.Command):
    help = "Makes an admin."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--email", help="Optional: Sideline sends no mail.")

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        if options["email"]:
            User.objects.filter(pk=User.objects.latest("pk").pk).update(email=options["email"])
