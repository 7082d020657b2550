import io
import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from tests.footage import ffmpeg, shapes, write_video
from webapp.jobs.models import Queue
from webapp.jobs.runner import work_through
from webapp.library import services
from webapp.taxonomy.models import Facet
from webapp.taxonomy.services import sports

SRT = "1\n00:00:05,000 --> 00:00:06,000\nA save by Čech, 大谷翔平 looks on\n"


@pytest.fixture
def add(upload, work, tmp_path):
    def analysed(name, *shots, seconds=4):
        video = upload(write_video(tmp_path / f"{name}.mp4", shapes(*shots, seconds=seconds)))
        work()
        return services.locked(video.pk)

    return analysed


def spans(found):
    return [(hit["filename"], hit["start"], hit["end"]) for hit in found["results"]]


def test_words_find_the_span_in_any_language(add, find):
    add("a", "green triangle", "red circle")

    assert spans(find({"q": "a red circle"}))[0] == ("a.mp4", 4, 8)
    assert spans(find({"q": "ein grünes Dreieck"}))[0] == ("a.mp4", 0, 4)
    assert find({"q": "an elephant bathing in a river"})["results"] == []


def test_a_picture_finds_its_like(add, find, contributor, admin):
    add("a", "green triangle", "red circle")
    file = io.BytesIO()
    Image.fromarray(next(shapes("red circle"))).save(file, "PNG")
    url = "/api/v1/search/pictures/"

    pk = contributor.post(url, {"file": SimpleUploadedFile("p", file.getvalue())}).json()["id"]

    assert spans(find({"picture": pk}))[0] == ("a.mp4", 4, 8)
    assert admin.get(f"{url}{pk}/").status_code == 404
    assert contributor.post(url, {"file": SimpleUploadedFile("p", b"text")}).status_code == 400


def test_one_video_cannot_flood_the_page(add, find):
    video = add("many", *["red circle", "BREAK"] * 6, seconds=1)
    add("one", "red circle", seconds=14)

    assert sorted(name for name, *_ in spans(find({"q": "a red circle"}))) == [
        "many.mp4", "many.mp4", "many.mp4", "one.mp4",
    ]  # fmt: skip
    assert len(find({"q": "a red circle", "video": video.pk})["results"]) == 6


def test_an_exact_title_comes_first_and_details_ignore_accents(add, find):
    add("pictured", "red circle")
    named = add("named", "BREAK")
    services.edit(video=named, title="Red Circle", tags=["Málaga"], fields={"Tape": "BX-1042"})

    results = find({"q": "red circle"})["results"]

    assert [hit["matched"] for hit in results] == ["exact", "picture"]
    assert results[0]["score"] > results[1]["score"]
    for text in ("MALAGA", "bx 1042", "named.mp4"):
        assert find({"q": text})["results"][0]["video"] == named.pk


@pytest.mark.parametrize("inside", [None, "mkv", "mp4"])
def test_a_subtitle_opens_at_its_time(inside, contributor, upload, work, find, new_video, tmp_path):
    path, subtitles = new_video(8), tmp_path / "en.srt"
    subtitles.write_text(SRT)
    if inside:
        codec = {"mkv": "srt", "mp4": "mov_text"}[inside]
        ffmpeg(
            "-i",
            path,
            "-i",
            subtitles,
            "-c:v",
            "copy",
            "-c:s",
            codec,
            path := tmp_path / f"s.{inside}",
        )
    video = upload(path)
    work()
    if not inside:
        contributor.post(f"/api/v1/videos/{video.pk}/subtitles/", {"file": subtitles.open("rb")})

    for text in ("cech", "翔平"):
        hit = find({"q": text})["results"][0]
        assert (hit["matched"], hit["start"], hit["end"]) == ("subtitle", 5, 6)


def test_filters_apply_before_the_cut_and_are_counted(add, find):
    videos = [add(f"v{n}", "red circle", seconds=n) for n in (1, 2, 3)]
    services.edit(video=videos[0], tags=["U14"], recorded_on="1998-02-01")
    services.update(videos[1], sport=sports().get(slug="golf"))

    def narrowed(**filters):
        return [name for name, *_ in spans(find({"q": "a red circle", "limit": 1} | filters))]

    assert (
        narrowed(tag="u14")
        == narrowed(year=1998)
        == narrowed(recorded_to="2000-01-01")
        == ["v1.mp4"]
    )
    assert narrowed(sport="golf", uploader="contributor", length="short") == ["v2.mp4"]
    assert narrowed(sport="golf", tag="U14") == narrowed(sport="nonsense") == []
    counted = find({"q": "a red circle", "tag": "u14"})["filters"]
    assert {f["key"]: [o["count"] for o in f["options"]] for f in counted} == {
        "tag": [1], "year": [1], "length": [1], "uploader": [1],
    }  # fmt: skip


def test_a_label_filter_keeps_hits_inside_its_spans(add, find):
    video = add("a", "red circle", "BREAK", "red circle")
    facet = Facet.objects.get(slug="view")
    wide = facet.labels.get(slug="wide")
    video.events.create(facet=facet, label=wide, start=8, end=12, source="person")
    services.edit(video=video, notes="")

    assert spans(find({"q": "a red circle", "label": "view:wide"})) == [("a.mp4", 8, 12)]


def test_found_from_the_first_chunk_until_deleted(contributor, upload, find, tmp_path):
    video = upload(write_video(tmp_path / "a.mp4", shapes("red circle")))
    assert find({"q": "a red circle"})["results"] == []
    work_through(Queue.QUICK)
    work_through(Queue.ANALYSIS)
    assert find({"q": "a red circle"})["videos"] == 1

    contributor.delete(f"/api/v1/videos/{video.pk}/")

    assert find({"q": "a red circle"})["results"] == find({"q": "a.mp4"})["results"] == []


def test_the_index_follows_reanalysis_and_rebuilds(add, find, work, settings):
    video = add("a", "red circle")
    before = spans(find({"q": "a red circle"}))
    services.start_analysis(video=video, owner=None)
    work()
    assert spans(find({"q": "a red circle"})) == before == [("a.mp4", 0, 4)]

    shutil.rmtree(next((settings.HOME / "index").iterdir()))

    assert spans(find({"q": "a red circle"})) == before


def test_saved_searches_are_private(contributor, admin):
    saved = {"name": "<b>Cup</b>", "query": "q=cup"}
    pk = contributor.post("/api/v1/saved-searches/", saved, "application/json").json()["id"]

    assert b"&lt;b&gt;Cup" in contributor.get("/search/").content
    assert admin.delete(f"/api/v1/saved-searches/{pk}/").status_code == 404
    assert contributor.get("/search/", {"q": "x" * 501}).status_code == 400
