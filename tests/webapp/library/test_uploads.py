import base64
import io
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from webapp.library import hashing, intake, uploads
from webapp.library.models import Upload, Video

TUS = {"Tus-Resumable": "1.0.0"}


def begin(client, length, name="match.mp4"):
    metadata = f"filename {base64.b64encode(name.encode()).decode()}"
    headers = TUS | {"Upload-Length": str(length), "Upload-Metadata": metadata}
    return client.post("/api/v1/uploads/", headers=headers)


def send(client, url, offset, data):
    headers = TUS | {"Upload-Offset": str(offset)}
    return client.patch(url, data, "application/offset+octet-stream", headers=headers)


@given(st.binary(max_size=60), st.integers(0, 60))
def test_the_hash_can_be_taken_up_again_anywhere(content, pause):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hashing, "BLOCK_BYTES", 8)
        whole, first, longer = (hashing.ContentHasher() for _ in range(3))
        whole.update(content)
        longer.update(content + b"\0")
        first.update(content[:pause])
        resumed = hashing.ContentHasher(bytes(first.block_digests))
        resumed.catch_up(io.BytesIO(content))

        assert resumed.hexdigest() == whole.hexdigest() != longer.hexdigest()


def test_chunks_make_a_video(contributor):
    url = begin(contributor, 10, "C:\\tapes\\決勝 \u202bنهائي.mp4")["Location"]
    assert url.startswith("/api/")
    assert send(contributor, url, 0, b"01234")["Upload-Offset"] == "5"
    assert send(contributor, url, 2, b"23456").status_code == 409
    assert send(contributor, url, 5, b"56789 too long").status_code == 413
    assert contributor.head(url, headers=TUS)["Upload-Offset"] == "5"

    video = Video.objects.get(pk=send(contributor, url, 5, b"56789")["Sideline-Video"])

    assert video.filename == "決勝 \u202bنهائي.mp4"
    assert default_storage.open(video.original).read() == b"0123456789"
    assert contributor.head(url, headers=TUS)["Upload-Offset"] == "10"
    assert not Upload.objects.get().staged.exists()


def test_a_crash_while_finishing_loses_nothing(contributor, monkeypatch):
    url = begin(contributor, 4)["Location"]
    with monkeypatch.context() as patch:
        patch.setattr(intake.services, "start_analysis", lambda **arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            send(contributor, url, 0, b"data")
    assert not Video.objects.exists()

    video = Video.objects.get(pk=contributor.head(url, headers=TUS)["Sideline-Video"])

    assert default_storage.open(video.original).read() == b"data"


def test_a_known_file_is_linked_by_either_way_in(contributor, upload, new_video, settings):
    path = new_video(1)
    video = upload(path)
    contributor.delete(f"/api/v1/videos/{video.pk}/")
    files_before = set(settings.MEDIA_ROOT.rglob("original"))

    with path.open("rb") as file:
        posted = contributor.post("/api/v1/videos/", {"file": file})
    sent = send(contributor, begin(contributor, video.size)["Location"], 0, path.read_bytes())

    assert (posted.status_code, posted.json()["id"]) == (200, video.pk)
    assert posted.json()["status"] == "queued"
    assert (sent["Sideline-Video"], sent["Sideline-Duplicate"]) == (str(video.pk), "true")
    assert set(settings.MEDIA_ROOT.rglob("original")) == files_before


def test_an_upload_is_its_owners_alone(contributor, admin):
    url = begin(contributor, 10)["Location"]

    assert admin.head(url, headers=TUS).status_code == 404
    assert send(admin, url, 0, b"x").status_code == 404
    assert admin.get("/api/v1/uploads/").json() == []


def test_refusals_come_before_any_bytes(contributor, settings):
    assert begin(contributor, 0).json() == {"detail": "This file is empty."}
    assert begin(contributor, settings.MAX_UPLOAD_BYTES + 1).status_code == 413
    assert begin(contributor, -1).status_code == 400
    assert contributor.post("/api/v1/uploads/").status_code == 412
    settings.MAX_UPLOAD_BYTES = 10**17
    assert begin(contributor, 10**17).status_code == 507


def test_cancelled_and_expired_uploads_leave_nothing(contributor):
    urls = [begin(contributor, 10)["Location"] for _ in range(3)]
    for url in urls:
        send(contributor, url, 0, b"12")
    staged = [Upload.objects.get(pk=url.split("/")[-2]).staged for url in urls]

    contributor.delete(urls[0], headers=TUS)
    Upload.objects.filter(pk=staged[1].name).update(updated_at=timezone.now() - timedelta(days=8))
    uploads.abandon_expired()

    assert [path.exists() for path in staged] == [False, False, True]
    assert Upload.objects.count() == 1
