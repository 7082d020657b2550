from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.footage import ffmpeg, real
from webapp.library import services
from webapp.library.models import Collection, Video


def bulk(client, videos, action, **more):
    body = {"ids": [video.pk for video in videos], "action": action, **more}
    return client.post("/api/v1/videos/bulk/", body, "application/json")


def send_sheet(client, content):
    return client.post("/api/v1/videos/details/", {"file": SimpleUploadedFile("s.csv", content)})


def test_a_restricted_collection_holds_everywhere(admin, client_as, contributor, video, find):
    member = client_as("viewer", "parent")
    body = {"name": "Under 12", "restricted": True, "members": ["parent"]}
    pk = admin.post("/api/v1/collections/", body, "application/json").json()["id"]
    services.edit(video=video, title="Hushed", tags=["Hushtag"])
    bulk(admin, [video], "move", collection=pk)
    thumbnail = f"/api/v1/videos/{video.pk}/moments/{video.moments.first().pk}/"

    assert member.get(thumbnail).status_code == 200
    assert find({"q": "hushed"}, member)["videos"] == 1
    # Not even for whoever uploaded it.
    assert contributor.get(thumbnail).status_code == 404
    assert find({"q": "hushed"}) == {"results": [], "more": False, "videos": 0, "filters": []}
    for url in (
        "/",
        "/search/",
        "/collections/",
        "/jobs/",
        "/api/v1/jobs/",
        "/api/v1/videos/details/",
    ):
        assert b"Hush" not in (content := contributor.get(url).content)
        assert b"Under 12" not in content
    assert bulk(contributor, [video], "move").status_code == 400
    assert admin.delete(f"/api/v1/collections/{pk}/").status_code == 409


def test_uploading_a_restricted_file_again_reveals_no_details(contributor, upload, new_video):
    path = new_video(1)
    services.update(upload(path), collection=Collection.objects.create(name="U12", restricted=True))

    assert contributor.post("/api/v1/videos/", {"file": path.open("rb")}).status_code == 403


def test_many_videos_change_together_or_not_at_all(contributor, upload, new_video, work):
    videos = [upload(new_video(1)) for _ in range(2)]
    work()
    bulk(contributor, videos, "tag", tags=["Cup"])
    bulk(contributor, videos, "analyse")
    assert [(v.tags.get().name, v.status) for v in Video.objects.all()] == [("Cup", "queued")] * 2

    services.update(videos[1], uploader=None)

    assert bulk(contributor, videos, "delete").status_code == 403
    assert Video.objects.filter(binned_at=None).count() == 2


def test_details_go_in_and_out_as_csv(contributor, video, find):
    sheet = "File name;Title;Date;Teams\nD:\\tapes\\CLIP.MP4;=Final;13.02.1998;Köln\nlost.mp4;x;;\n"

    outcome = send_sheet(contributor, sheet.encode("cp1252")).json()

    assert outcome == {"updated": 1, "unmatched": ["Line 3: lost.mp4"]}
    assert find({"q": "koln"})["results"][0]["title"] == "=Final"
    exported = contributor.get("/api/v1/videos/details/").content
    assert f"{video.pk},clip.mp4,'=Final,1998-02-13,,,,Köln".encode() in exported
    assert send_sheet(contributor, exported).json()["updated"] == 1
    assert contributor.get("/api/v1/videos/details/").content == exported


def test_a_fault_in_a_sheet_changes_nothing(contributor, video):
    refusal = send_sheet(contributor, b"File,Title,Date\nclip,New,01/02/1998\n")

    assert "Line 2" in refusal.json()["detail"]
    assert Video.objects.get().title == "clip"


def test_the_recording_date_comes_from_the_file(upload, work):
    upload(real("formats/rotation/sideways movie.mov"))
    work()

    assert Video.objects.get().recorded_on == date(2012, 5, 9)


@pytest.mark.parametrize(
    ("filters", "is_copy"),
    [
        (["trim=0:4", "trim=0:4,scale=320:180,fps=25"], True),
        (["trim=0:4", "trim=5:9,setpts=PTS-STARTPTS"], False),
        (["trim=0:1,tpad=start_duration=3", "trim=0:1,vflip,tpad=start_duration=3"], False),
    ],
    ids=["re-encoded", "same court", "opens on black"],
)
def test_copies_are_flagged(filters, is_copy, contributor, upload, work, tmp_path):
    for number, chain in enumerate(filters):
        path = tmp_path / f"{number}.mp4"
        ffmpeg(
            "-i",
            real("clips/badminton_rallies/07.mp4"),
            "-vf",
            chain,
            "-crf",
            23 + 7 * number,
            path,
        )
        upload(path)
        work()

    assert contributor.get("/api/v1/videos/?copies=true").json()["count"] == 2 * is_copy
