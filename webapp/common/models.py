from django.db import models
from django.utils import timezone


class Leftover(models.Model):
    """A stored file to delete, unless the work that it is for is saved first.

    Only what is listed here is ever swept. A file is never deleted just because no row names it,
    since the database may be the wrong one, or an older one.
    """

    name = models.CharField(max_length=300, db_index=True, help_text="A folder's ends in /.")
    claim = models.UUIDField(null=True, db_index=True, help_text="Of the attempt that stored it.")
    due_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name
