from typing import Any

from django.template.loader import render_to_string

from webapp.accounts.models import Role, User
from webapp.jobs.announcements import Change
from webapp.jobs.live import Changes, LiveSocket
from webapp.labelling.overview import data_set_page
from webapp.taxonomy.models import Facet


class DataSetSocket(LiveSocket):
    role = Role.CONTRIBUTOR

    def concerns(self, subject: str, change: Change) -> bool:
        return subject.startswith(("facet:", "examples:"))

    def message(self, user: User, changes: Changes | None) -> dict[str, Any] | None:
        facet = Facet.objects.filter(slug=self.scope["url_route"]["kwargs"]["slug"]).first()
        if facet is None:
            return None
        return {"html": render_to_string("labelling/distribution.html", data_set_page(facet, user))}
