import uuid

from django.db import models

from webapp.accounts.models import User


class QueryPicture(models.Model):
    """A picture that someone searched by, kept so that the search can live in a URL."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    jpeg = models.BinaryField()
    encoder = models.CharField(max_length=80)
    embedding = models.BinaryField(help_text="A unit vector, as little-endian float32.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.pk)


class SavedSearch(models.Model):
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=120)
    query = models.CharField(max_length=4000, help_text="The search's query string.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
