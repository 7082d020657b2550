import logging

from django.db import transaction

from webapp.accounts.models import Act, User

logger = logging.getLogger(__name__)


def record(by: User | str | None, what: str, subject: object) -> None:
    """Call in the act's own transaction. None is for a command."""
    act = Act.objects.create(by=str(by or "A command"), what=what, subject=str(subject))
    facts = {"by": act.by, "what": act.what, "subject": act.subject}
    transaction.on_commit(lambda: logger.info("Act", extra=facts))
