from typing import Any

from django.template.loader import render_to_string

from webapp.accounts.models import Role, User
from webapp.jobs.live import Changes, LiveSocket
from webapp.jobs.overview import fleet, overview


class JobsSocket(LiveSocket):
    role = Role.CONTRIBUTOR

    def message(self, user: User, changes: Changes | None) -> dict[str, Any]:
        return {"html": render_to_string("jobs/list.html", overview(user))}


class WorkersSocket(LiveSocket):
    role = Role.ADMIN

    def message(self, user: User, changes: Changes | None) -> dict[str, Any]:
        return {"html": render_to_string("jobs/fleet.html", fleet())}
