from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from webapp.accounts.models import User
from webapp.accounts.services import issue_token


class Command(BaseCommand):
    help = "Prints a new API token for a user."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *, username: str, **options: Any) -> str:
        user = User.objects.filter(username=username, is_active=True).first()
        if user is None:
            raise CommandError(
                f"There is no active user called {username}. `sideline createsuperuser` makes one."
            )
        return issue_token(user=user, name="Made in a terminal")
