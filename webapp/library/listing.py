"""Which videos a list shows, and in what order. Pages, sockets and the API share it."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import Count, F, QuerySet
from django.http import QueryDict

from webapp.accounts.models import User
from webapp.library.models import Collection, SportSource, Video
from webapp.taxonomy.services import sports

PAGE_SIZE = 48
ORDERS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "newest": ("Newest first", ("-pk",)),
    "oldest": ("Oldest first", ("pk",)),
    "recorded": ("Recording date", (F("recorded_on").desc(nulls_last=True), "-pk")),
    "title": ("Title", ("sort_title", "pk")),
    "longest": ("Longest first", (F("duration").desc(nulls_last=True), "-pk")),
    "shortest": ("Shortest first", (F("duration").asc(nulls_last=True), "pk")),
}


class ListingForm(forms.Form):
    sport = forms.SlugField(required=False, allow_unicode=True)
    tag = forms.CharField(required=False)
    collection = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    copies = forms.BooleanField(required=False)
    review = forms.BooleanField(required=False)
    sort = forms.ChoiceField(choices=[(key, o[0]) for key, o in ORDERS.items()], required=False)

    def apply(self, videos: QuerySet[Video]) -> QuerySet[Video]:
        """Leaves out the fields that aren't valid."""
        self.is_valid()
        wanted = self.cleaned_data
        among = videos
        if wanted.get("sport"):
            videos = videos.filter(sport__in=sports().filter(slug=wanted["sport"]))
        if wanted.get("tag"):
            videos = videos.filter(tags__key=wanted["tag"].casefold())
        if wanted.get("copies"):
            videos = videos.filter(pk__in=with_copies(among))
        if wanted.get("collection"):
            videos = videos.filter(collection=wanted["collection"])
        if wanted.get("review"):
            videos = videos.filter(sport=None, sport_source=SportSource.MODEL)
        return videos.order_by(*ORDERS[wanted.get("sort") or "newest"][1])


def with_copies(videos: QuerySet[Video]) -> set[int]:
    """Those of the videos that have a copy among them."""
    pairs = Video.copies.through.objects.values_list("from_video", "to_video")
    found = set(videos.filter(pk__in=pairs.values("from_video")).values_list("pk", flat=True))
    return {first for first, second in pairs if first in found and second in found}


def library_page(user: User, query: QueryDict) -> dict[str, Any]:
    videos, form = Video.objects.visible_to(user), ListingForm(query)
    page = Paginator(form.apply(videos).values_list("pk", flat=True), PAGE_SIZE).get_page(
        query.get("page")
    )
    by_id = Video.objects.with_status().in_bulk(list(page))
    copied, collections = with_copies(videos), list(Collection.objects.visible_to(user))
    collection = next((c for c in collections if c.pk == form.cleaned_data.get("collection")), None)
    if collection:
        videos = videos.filter(collection=collection)
    by_sport: dict[int | None, int] = {}
    to_review = 0
    for sport, source, count in videos.values_list("sport", "sport_source").annotate(Count("pk")):
        by_sport[sport] = by_sport.get(sport, 0) + count
        to_review += count * (sport is None and source == SportSource.MODEL)
    return {
        "query": query,
        "wanted": form.cleaned_data,
        "orders": [(key, name) for key, (name, _) in ORDERS.items()],
        "page": page,
        "videos": [by_id[pk] for pk in page if pk in by_id],
        "total": sum(by_sport.values()),
        "copied": copied,
        "collections": collections,
        "collection": collection,
        "to_review": to_review,
        "sports": [(s, by_sport[s.pk]) for s in sports().filter(pk__in=filter(None, by_sport))],
        "user": user,
    }
