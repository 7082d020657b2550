import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from classifier.analysis.following import Follower
from classifier.analysis.tennis.court import CourtFinder
from tests.footage import real
from tests.matches import tennis_match
from webapp.analysis.models import StageResult

SHEET = b"Name,Start,End,Player\nShot +,0.2,1.2,Ada\nShot -,0.5,1.5,\nShot +,1,9,\nLate,50,60,\n"


@pytest.fixture
def events_of(send):
    def listed(video, facet):
        events = send("get", f"videos/{video.pk}/timeline/")["events"]
        return [each for each in events if each["facet"] == facet and each["label"]]

    return listed


@pytest.fixture(scope="session")
def tennis_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / "tennis.mp4"
    tennis_match(path, "ace", "net_approach")
    return path


@pytest.fixture
def tennis(upload, work, send, tennis_file):
    video = upload(tennis_file)
    work()
    send("put", f"videos/{video.pk}/sport/", {"sport": "tennis"})
    work()
    return video


def test_suggestions_become_facts_only_when_accepted_and_verdicts_last(
    tennis, send, work, find, events_of
):
    ace, approach = events_of(tennis, "tennis_event")
    assert [(each["label"], each["suggested"]) for each in (ace, approach)] == [
        ("ace", True),
        ("net_approach", True),
    ]
    assert find({"label": "tennis_event:ace"})["results"] == []

    send("post", f"events/{ace['id']}/accept/")
    send("delete", f"events/{approach['id']}/", status=204)
    send("post", f"videos/{tennis.pk}/analyse/", status=202)
    work()

    (kept,) = events_of(tennis, "tennis_event")
    assert (kept["label"], kept["suggested"], kept["details"]) == ("ace", False, {"serve": 1})
    assert len(find({"label": "tennis_event:ace"})["results"]) == 1


def test_a_video_that_looks_like_tennis_is_decoded_once(upload, work, events_of, monkeypatch):
    monkeypatch.delattr(Follower, "decode_again")

    video = upload(real("clips/tennis_broadcast/virtad_tennis.mp4"))
    work()

    assert len(events_of(video, "rally")) == 1
    assert StageResult.objects.filter(findings__icontains="corners").count() == 1


def test_players_are_tracked_without_the_scans_findings(upload, work, send, tennis_file):
    video = upload(tennis_file)
    work()
    StageResult.objects.filter(stage="scan").delete()

    send("put", f"videos/{video.pk}/sport/", {"sport": "tennis"})
    work()

    assert len(send("get", f"videos/{video.pk}/tracks/", {"start": 7})) == 1


def test_a_fault_in_tracking_leaves_the_video_searchable(upload, work, monkeypatch):
    monkeypatch.delattr(CourtFinder, "find")

    video = upload(real("clips/tennis_broadcast/virtad_tennis.mp4"))
    work()

    video.refresh_from_db()
    assert (video.analysis_job.state, video.sport.slug) == ("failed", "tennis")
    assert video.analysed_at
    assert video.moments.exists()


def test_a_rally_is_corrected_and_tracks_go_with_the_sport(tennis, send, work, events_of):
    rally = events_of(tennis, "rally")[-1]
    send("patch", f"events/{rally['id']}/", {"start": rally["start"] + 1, "note": "Late call"})

    moved = events_of(tennis, "rally")[1:]
    assert [(each["start"], each["details"]["note"]) for each in moved] == [
        (rally["start"] + 1, "Late call")
    ]
    assert len(send("get", f"videos/{tennis.pk}/tracks/", {"start": 7})) == 1

    send("put", f"videos/{tennis.pk}/sport/", {"sport": "badminton"})
    work()
    assert (send("get", f"videos/{tennis.pk}/tracks/"), events_of(tennis, "rally")) == ([], moved)


def test_tags_overlap_and_are_found_at_their_time(video, send, find, events_of):
    for start, note in ((0, ""), (0.5, "Off the post")):
        tag = {"video": video.pk, "name": "Shot", "start": start, "end": start + 1, "note": note}
        send("post", "events/", tag, 201)

    assert [each["start"] for each in events_of(video, "tagged")] == [0, 0.5]
    hit = find({"q": "off the post"})["results"][0]
    assert (hit["matched"], hit["start"]) == ("event", 0.5)


def test_importing_twice_or_its_own_export_adds_nothing(
    video, contributor, send, events_of, body_of
):
    def imported(content):
        sent = {"file": SimpleUploadedFile("events", content)}
        return contributor.post(f"/api/v1/videos/{video.pk}/events/import/", sent).json()

    assert imported(SHEET) == {"added": 3, "duplicates": 0, "outside": 1}
    assert [(each["name"], each["end"]) for each in events_of(video, "tagged")] == [
        ("Shot +", 1.2),
        ("Shot -", 1.5),
        ("Shot +", 2),
    ]
    for to in ("csv", "sportscode"):
        exported = body_of(send("get", f"videos/{video.pk}/events/export/", {"to": to}))
        assert imported(exported) == {"added": 0, "duplicates": 3, "outside": 0}
    assert "Line 6" in imported(SHEET + b"New,x,1")["detail"]
    assert len(events_of(video, "tagged")) == 3


def test_a_keypad_is_kept_and_checked(send):
    key = {"key": "g", "name": "Goal", "lead": 8, "lag": 4}

    send("put", "keypad/", {"keys": [key]})
    send("put", "keypad/", {"keys": [key, key]}, 400)

    assert send("get", "keypad/") == {"keys": [key]}
