import io

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from webapp.library.models import Moment, Video
from webapp.taxonomy.services import sports

HOSTILE = '<img src=x onerror="alert(1)">\'</script>'


def add_rows(count, **fields):
    first = Video.objects.count()
    Video.objects.bulk_create(
        Video(title=f"v{n}", sort_title=f"v{n:03}", size=1, content_hash=n, duration=n, **fields)
        for n in range(first, first + count)
    )


def titles(client, query):
    return [video.title for video in client.get(f"/?{query}").context["videos"]]


def edit(client, video, **fields):
    return client.patch(f"/api/v1/videos/{video.pk}/", fields, "application/json")


def test_the_library_filters_sorts_and_pages(contributor):
    add_rows(50, sport=sports().get(slug="golf"))
    add_rows(2, sport_source="model")

    assert titles(contributor, "")[:2] == ["v51", "v50"]
    assert titles(contributor, "sport=golf&sort=longest&page=2") == ["v1", "v0"]
    assert titles(contributor, "review=1&sort=title") == ["v50", "v51"]
    assert titles(contributor, "sport=tennis") == []
    assert len(titles(contributor, "sort=nonsense&page=x&sport=%00")) == 48
    assert contributor.get("/api/v1/videos/?review=true").json()["count"] == 2
    assert contributor.get("/api/v1/videos/?sort=nonsense").status_code == 400


@pytest.mark.parametrize("url", ["/", "/api/v1/videos/", "/jobs/"])
def test_queries_do_not_grow_with_the_library(url, contributor, video):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            contributor.get(url)
        return len(captured)

    fields = {"sport": sports().first(), "uploader": contributor.user}
    add_rows(1, analysis_job=video.analysis_job, **fields)
    few = queries()
    add_rows(30, analysis_job=video.analysis_job, **fields)

    assert queries() == few


def test_details_are_edited(contributor, video):
    changed = edit(
        contributor, video, title="Final", notes="Rain", tags=["Cup", " cup ", "", "U14"]
    )

    assert [changed.json()[key] for key in ("title", "notes", "tags")] == [
        "Final", "Rain", ["Cup", "U14"],
    ]  # fmt: skip
    assert edit(contributor, video, notes="").json()["title"] == "Final"
    assert edit(contributor, video, title=" ").status_code == 400
    assert titles(contributor, "tag=CUP") == ["Final"]


def test_users_text_stays_text(contributor, video):
    edit(contributor, video, title=HOSTILE, notes=HOSTILE, tags=[HOSTILE])
    Video.objects.update(filename='a"; b=決勝.html')

    for url in ("/", f"/?tag={HOSTILE}", f"/videos/{video.pk}/", "/jobs/"):
        assert b"<img src=x" not in contributor.get(url).content
    download = contributor.get(f"/api/v1/videos/{video.pk}/original/")
    assert download["Content-Type"] == "application/octet-stream"
    assert download["Content-Disposition"] == (
        "attachment; filename*=utf-8''a%22%3B%20b%3D%E6%B1%BA%E5%8B%9D.html"
    )


def test_the_bin_keeps_everything_until_an_admin_empties_it(contributor, admin, client_as, video):
    url = f"/api/v1/videos/{video.pk}/"
    timeline = contributor.get(f"{url}timeline/").json()
    other = client_as("contributor", "other")
    assert other.delete(url).status_code == 403
    assert admin.delete(f"/api/v1/bin/{video.pk}/").status_code == 404

    contributor.delete(url)
    assert titles(contributor, "") == []
    assert other.get("/api/v1/bin/").json()["count"] == 0
    assert contributor.post(f"/api/v1/bin/{video.pk}/restore/").json()["status"] == "ready"
    assert contributor.get(f"{url}timeline/").json() == timeline

    contributor.delete(url)
    assert admin.delete(f"/api/v1/bin/{video.pk}/").status_code == 204
    assert not Moment.objects.exists()
    assert not default_storage.exists(video.folder)


def test_the_schema_is_valid_and_complete():
    schema = io.StringIO()
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=schema)

    assert "/api/v1/videos/{id}/stream/" in schema.getvalue()
