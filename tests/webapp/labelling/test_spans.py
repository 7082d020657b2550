import numpy as np
import pytest

from tests.classifier.analysis.test_rhythm import swimmer
from tests.classifier.recipes.test_networks import ball
from tests.footage import real, shapes, write_video
from tests.photos import store_examples, vectors_near
from webapp.labelling.models import Example
from webapp.library.models import Video
from webapp.taxonomy.models import Facet

JSON = "application/json"


def lane(client, video, facet):
    events = client.get(f"/api/v1/videos/{video.pk}/timeline/").json()["events"]
    return [
        (e["label"], round(e["start"], 2), round(e["end"], 2))
        for e in events
        if e["facet"] == facet
    ]


def put(client, video, facet, label, start, end, **more):
    span = {"video": video.pk, "facet": facet, "label": label, "start": start, "end": end, **more}
    return client.post("/api/v1/spans/", span, JSON)


def correct(client, video, sport):
    client.put(f"/api/v1/videos/{video.pk}/sport/", {"sport": sport}, JSON)


def test_spans_replace_each_other_and_their_examples_follow(contributor, video, work):
    def examples():
        work()
        return list(Example.objects.order_by("start").values_list("label__slug", "start", "end"))

    put(contributor, video, "action", "serve", 0, 99)
    inner = put(contributor, video, "action", "smash", 0.5, 1).json()["id"]
    expected = [("serve", 0, 0.5), ("smash", 0.5, 1), ("serve", 1, 2)]
    assert lane(contributor, video, "action") == examples() == expected

    moved = put(contributor, video, "action", None, 0.6, 1, replaces=inner).json()["id"]
    assert lane(contributor, video, "action")[1] == examples()[1] == (None, 0.6, 1)

    contributor.delete(f"/api/v1/spans/{moved}/")
    assert lane(contributor, video, "action") == examples() == expected[::2]


@pytest.mark.parametrize(("label", "start", "end"), [("serve", 1, 1), ("serve", 5, 6), ("x", 0, 1)])
def test_a_bad_span_is_refused(label, start, end, contributor, video):
    assert put(contributor, video, "action", label, start, end).status_code == 400


def test_views_are_lanes_and_filters_and_a_person_overrules_them(contributor, upload, work, find):
    video = upload(real("clips/badminton_rallies/00.mp4"))
    work()
    video.refresh_from_db()
    whole = (0, round(video.duration, 2))
    assert lane(contributor, video, "view") == [("wide", *whole)]
    assert lane(contributor, video, "situation") == [("play", *whole)]
    assert len(find({"label": "view:wide"})["results"]) == 1

    span = put(contributor, video, "view", "crowd", 0, 99).json()["id"]
    found = [len(find({"label": f"view:{label}"})["results"]) for label in ("wide", "crowd")]
    assert found == [0, 1]

    contributor.delete(f"/api/v1/spans/{span}/")
    assert len(find({"label": "view:wide"})["results"]) == 1
    correct(contributor, video, None)
    work()
    assert lane(contributor, video, "view") == []


def test_a_label_is_given_only_in_its_own_sports(admin, upload, work, tmp_path):
    video = upload(write_video(tmp_path / "a.mp4", shapes("red circle")))
    Facet.objects.get(slug="action").labels.filter(slug="dunk").update(
        descriptions=["a red circle"]
    )
    admin.post("/api/v1/facets/action/versions/1/promote/", {}, JSON)
    seen = []
    for sport in ("basketball", "cricket"):
        correct(admin, video, sport)
        work()
        seen.append("dunk" in [label for label, *_ in lane(admin, video, "action")])

    assert seen == [True, False]


def test_a_swimming_video_gets_its_stroke_rate(contributor, upload, work, tmp_path):
    video = upload(write_video(tmp_path / "a.mp4", swimmer(np.arange(200) / 25 * 40 / 60)))
    rates = []
    for sport in ("swimming", "golf"):
        correct(contributor, video, sport)
        work()
        found = contributor.get(f"/api/v1/videos/{video.pk}/timeline/").json()["stroke_rates"]
        rates.append([each["per_minute"] for each in found])

    assert rates == [[pytest.approx(40, rel=0.04)], []]


def test_labelled_spans_teach_an_action_that_is_found_in_other_videos(
    admin, upload, work, tmp_path
):
    def footage(name, order, seed):
        frames = [frame for label in order for frame in ball(label, seed)]
        return upload(write_video(tmp_path / name, frames, rate=16))

    admin.post("/api/v1/facets/", {"name": "Way", "least_confidence": 0.5}, JSON)
    for name in ("Down", "Up"):
        admin.post("/api/v1/labels/", {"facet": "way", "name": name}, JSON)
    taught = [footage(f"{seed}.mp4", (0, 1), seed) for seed in range(3)]
    other = footage("other.mp4", (1, 0, 1), 9)
    work()
    for video in taught:
        put(admin, video, "way", "down", 0, 1)
        put(admin, video, "way", "up", 1, 2)
    work()

    run = admin.post("/api/v1/runs/", {"facet": "way", "promote": True}, JSON).json()
    work()

    assert run["recipe"] == "motion"
    assert lane(admin, other, "way") == [("up", 0, 1), ("down", 1, 2), ("up", 2, 3)]

    Video.objects.filter(pk=other.pk).update(offline=True)
    admin.patch("/api/v1/facets/way/", {"least_confidence": 0.4}, JSON)
    work()
    assert len(lane(admin, other, "way")) == 3
    assert admin.get("/api/v1/jobs/?state=failed").json()["count"] == 0


def test_a_trained_template_shows_only_what_it_was_taught(admin, upload, work, looks, tmp_path):
    video = upload(write_video(tmp_path / "a.mp4", shapes("red circle", "green triangle")))
    action = Facet.objects.get(slug="action")
    action.labels.filter(slug="dunk").update(descriptions=["a red circle"])
    store_examples(action, "block", vectors_near(looks["green triangle"], 4))
    correct(admin, video, "basketball")

    admin.post("/api/v1/runs/", {"facet": "action", "promote": True}, JSON)
    work()

    assert lane(admin, video, "action") == [("block", 4, 8)]
