from typing import Any

from django.template.loader import render_to_string

from webapp.accounts.models import Role, User
from webapp.jobs.announcements import Change
from webapp.jobs.live import Changes, LiveSocket
from webapp.taxonomy.models import Facet
from webapp.training.api.runs import RunSerializer
from webapp.training.models import Run
from webapp.training.overview import registry_page, run_page


class RunSocket(LiveSocket):
    role = Role.ADMIN

    def concerns(self, subject: str, change: Change) -> bool:
        return subject == f"run:{self.scope['url_route']['kwargs']['pk']}"

    def message(self, user: User, changes: Changes | None) -> dict[str, Any] | None:
        run = Run.objects.light().filter(pk=self.scope["url_route"]["kwargs"]["pk"]).first()
        if run is None:
            return None
        html = render_to_string("training/standing.html", run_page(run))
        return {"run": RunSerializer(run).data, "html": html}


class RegistrySocket(LiveSocket):
    role = Role.ADMIN

    def concerns(self, subject: str, change: Change) -> bool:
        return subject.startswith(("facet:", "run:"))

    def message(self, user: User, changes: Changes | None) -> dict[str, Any] | None:
        facet = Facet.objects.filter(slug=self.scope["url_route"]["kwargs"]["slug"]).first()
        if facet is None:
            return None
        return {"html": render_to_string("training/versions.html", registry_page(facet))}
