import io
from functools import partial

import pytest
from django.core.files.storage import default_storage
from PIL import Image

from classifier.media.playback import Route, choose_route
from classifier.media.probe import probe
from classifier.media.survey import survey
from tests.footage import ffmpeg, real
from webapp.jobs.models import Job, Queue
from webapp.jobs.runner import claim_next, run, work_through
from webapp.library.answers import standing_events
from webapp.library.models import Event, Source
from webapp.taxonomy.models import Facet
from webapp.taxonomy.services import go_live, live_sport_version, sports


def state(client, video):
    return client.get(f"/api/v1/videos/{video.pk}/").json()


def labels(client, video):
    events = client.get(f"/api/v1/videos/{video.pk}/timeline/").json()["events"]
    return [
        (event["facet"], event["label"], event["source"])
        for event in events
        if event["facet"] not in ("view", "situation", "court", "surface")
    ]


def correct(client, video, sport):
    return client.put(f"/api/v1/videos/{video.pk}/sport/", {"sport": sport}, "application/json")


def stored_files(video, settings):
    return sorted(path.suffix for path in (settings.MEDIA_ROOT / video.folder).rglob("*.*"))


def test_the_first_verdict_comes_before_the_full_pass(contributor, upload, work):
    video = upload(real("clips/badminton_rallies/00.mp4"))
    assert state(contributor, video)["status"] == "queued"

    run(claim_next(Queue.QUICK))
    first = state(contributor, video)
    work()
    final = state(contributor, video)

    assert [first[key] for key in ("status", "sport", "sport_source", "playback")] == [
        "analysing", "badminton", "glance", "original",
    ]  # fmt: skip
    assert (final["status"], final["sport"], final["sport_source"]) == (
        "ready",
        "badminton",
        "model",
    )
    assert labels(contributor, video) == [("sport", "badminton", "model")]
    assert Event.objects.get(facet__slug="sport").model_version == live_sport_version()


def test_a_compilation_has_a_span_for_each_sport(contributor, upload, work, tmp_path):
    clips = real("clips/badminton_rallies/35.mp4"), real("clips/tennis_broadcast/virtad_tennis.mp4")
    join = "[0:v]setsar=1[a];[1:v]scale=640:360,setsar=1[b];[a][b]concat"
    ffmpeg("-i", clips[0], "-i", clips[1], "-filter_complex", join, "-an", tmp_path / "both.mp4")
    video = upload(tmp_path / "both.mp4")
    work()
    both = [("sport", "badminton", "model"), ("sport", "tennis", "model")]

    assert state(contributor, video)["sport"] == "tennis"
    assert labels(contributor, video) == both
    correct(contributor, video, "tennis")
    assert labels(contributor, video) == both


def test_the_timeline_has_shots_moments_and_pictures(contributor, video):
    timeline = contributor.get(f"/api/v1/videos/{video.pk}/timeline/").json()
    urls = [m["thumbnail_url"] for m in timeline["moments"]] + [timeline["sprites"][0]["url"]]

    assert timeline["shots"] == [{"start": 0, "end": 1}, {"start": 1, "end": 2}]
    assert [(m["start"], m["end"]) for m in timeline["moments"]] == [(0, 1), (1, 2)]
    sizes = [Image.open(io.BytesIO(contributor.get(url).content)).size for url in urls]
    assert sizes == [(320, 180), (320, 180), (8 * 256, 144)]
    assert state(contributor, video)["needs_review"]


def test_a_persons_answer_survives_analysis(contributor, upload, new_video, work, settings):
    video = upload(new_video(2))
    correct(contributor, video, "golf")
    work()
    files, moments = stored_files(video, settings), video.moments.count()
    assert contributor.post(f"/api/v1/videos/{video.pk}/analyse/").status_code == 202
    assert contributor.post(f"/api/v1/videos/{video.pk}/analyse/").status_code == 409
    work()

    assert state(contributor, video)["sport"] == "golf"
    assert labels(contributor, video) == [("sport", "golf", "person")]
    assert (stored_files(video, settings), video.moments.count()) == (files, moments)
    assert contributor.delete(f"/api/v1/videos/{video.pk}/sport/").json()["sport"] is None
    assert labels(contributor, video) == []
    assert correct(contributor, video, "quidditch").status_code == 400
    assert not correct(contributor, video, None).json()["needs_review"]


def test_an_unfinished_analysis_leaves_no_gap_in_a_video_that_was_divided_otherwise(
    contributor, upload, new_video, work, monkeypatch
):
    video = upload(new_video(6, 6, 6))
    work()
    monkeypatch.setattr("webapp.analysis.steps.survey", partial(survey, chunk_seconds=5))

    contributor.post(f"/api/v1/videos/{video.pk}/analyse/")
    work_through(Queue.QUICK)
    run(claim_next(Queue.ANALYSIS))

    assert sum(moment.end - moment.start for moment in video.moments.all()) == pytest.approx(18)


def test_a_correction_starts_the_stages_of_that_sport(contributor, video, work):
    facet = Facet.objects.create(slug="look", name="Look")
    facet.sports.add(sports().get(slug="tennis"))
    facet.labels.create(slug="blur", name="Blur", descriptions=["a white dot on blurred colours"])
    facet.labels.create(slug="horse", name="Horse")
    go_live(facet=facet, version=facet.versions.create(number=1, recipe="descriptions"), owner=None)

    correct(contributor, video, "tennis")
    work()
    assert labels(contributor, video) == [("sport", "tennis", "person"), ("look", "blur", "model")]

    correct(contributor, video, "golf")
    work()
    assert labels(contributor, video) == [("sport", "golf", "person")]


def test_a_persons_span_cuts_into_the_models(video):
    golf, polo = (sports().get(slug=slug) for slug in ("golf", "polo"))
    for label, start, end, source in [(golf, 0, 9, "model"), (polo, 2, 4, Source.PERSON)]:
        video.events.create(facet=golf.facet, label=label, start=start, end=end, source=source)

    spans = [(event.label.slug, event.start, event.end) for event in standing_events(video)]

    assert spans == [("golf", 0, 2), ("polo", 2, 4), ("golf", 4, 9)]


@pytest.mark.parametrize(
    ("name", "codec", "route"), [("a.mkv", "copy", "remux"), ("a.avi", "mpeg4", "transcode")]
)
def test_a_playable_copy_is_made(name, codec, route, upload, new_video, work, tmp_path, settings):
    ffmpeg("-i", new_video(2), "-c:v", codec, tmp_path / name)
    video = upload(tmp_path / name)
    work()
    video.refresh_from_db()

    assert (video.status, video.playback) == ("ready", route)
    assert choose_route(probe(default_storage.open(video.playable))) == Route.ORIGINAL
    assert default_storage.open(video.original).read() == (tmp_path / name).read_bytes()
    assert ".nut" not in stored_files(video, settings)


def test_transcoding_does_not_hold_up_the_analysis(contributor, upload, new_video, tmp_path):
    ffmpeg("-i", new_video(2), "-c:v", "mpeg4", tmp_path / "a.avi")
    video = upload(tmp_path / "a.avi")
    for queue in (Queue.QUICK, Queue.ANALYSIS, Queue.QUICK):
        work_through(queue)

    assert video.shots.count() == 1
    assert [state(contributor, video)[key] for key in ("status", "stream_url")] == [
        "analysing",
        None,
    ]


def test_a_truncated_file_says_so_and_gets_a_whole_copy(contributor, upload, new_video, work):
    path = new_video(8)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = upload(path)
    work()
    result = state(contributor, video)

    assert (result["status"], result["playback"]) == ("ready", "transcode")
    assert "cut short" in result["warnings"][0]


def test_a_file_that_is_no_video_fails_with_the_cause(contributor, upload, work, tmp_path):
    (tmp_path / "match.mp4").write_text("#EXTM3U\nother.ts\n")
    video = upload(tmp_path / "match.mp4")
    work()

    assert state(contributor, video)["status"] == "failed"
    assert "playlist" in state(contributor, video)["error"]


def test_deleting_a_video_in_the_middle_of_its_job_is_clean(admin, upload, new_video):
    video = upload(new_video(2))
    work_through(Queue.QUICK)
    running = claim_next(Queue.ANALYSIS)
    admin.delete(f"/api/v1/videos/{video.pk}/")
    admin.delete(f"/api/v1/bin/{video.pk}/")

    run(running)

    assert not Job.objects.exists()
    assert not default_storage.exists(video.folder)


def test_a_model_version_cannot_change():
    with pytest.raises(TypeError, match="immutable"):
        live_sport_version().save()
