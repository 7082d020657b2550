import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from classifier.media.probe import probe
from tests.footage import shapes, write_video
from webapp.library.models import Collection, Video


def test_the_cheer_is_picked_with_its_reason(match, send):
    timeline = send("get", f"videos/{match.pk}/timeline/")
    (clip,) = send("post", "highlights/", {"videos": [match.pk], "seconds": 12})["clips"]

    assert len(timeline["excitement"]) == 40
    assert {"cheering", "calm_commentary"} <= {each["label"] for each in timeline["events"]}
    assert (clip["start"] < 18, clip["end"] > 25) == (True, True)
    assert clip["reasons"] == ["Excited crowd or commentary"]
    assert (
        send("get", clip["thumbnail_url"].removeprefix("/api/v1/"))["Content-Type"] == "image/jpeg"
    )


def test_labels_are_favoured_and_left_out(match, send):
    wish = {
        "videos": [match.pk],
        "favour": ["sound:calm_commentary"],
        "leave_out": ["sound:cheering"],
    }

    clips = send("post", "highlights/", wish)["clips"]

    assert clips[0]["reasons"] == ["Calm commentary, which you favour"]
    assert not [clip for clip in clips if clip["start"] < 22 < clip["end"]]
    assert "no label" in send("post", "highlights/", wish | {"favour": ["dunk"]}, 400)["detail"]


@pytest.mark.parametrize("wish", [{"search": "q=a+green+triangle"}, {"text": "a green triangle"}])
def test_words_pick_what_they_describe(wish, upload, work, send, tmp_path):
    video = upload(write_video(tmp_path / "a.mp4", shapes("red circle", "HELLO", "green triangle")))
    work()

    (clip,) = send(
        "post", "highlights/", wish | ({"videos": [video.pk]} if "text" in wish else {})
    )["clips"]

    assert (clip["start"] > 5, clip["end"], "a green triangle" in clip["reasons"][0]) == (
        True,
        12,
        True,
    )


def test_a_restricted_collection_gives_highlights_only_to_its_members(match, send, admin):
    secret = Collection.objects.create(name="Secret", restricted=True)
    Video.objects.update(collection=secret)

    assert send("post", "highlights/", {"collection": secret.pk}, client=admin)["clips"]
    send("post", "highlights/", {"collection": secret.pk}, 400)
    send("post", "highlights/", {"videos": [match.pk]}, 400)
    assert send("post", "highlights/", {"search": ""})["clips"] == []


def test_presets_are_each_persons_own(send, admin):
    for seconds in (60, 90):
        send("post", "presets/", {"name": "Mine", "taste": {"seconds": seconds}}, 201)

    assert [each["taste"]["seconds"] for each in send("get", "presets/")["results"]] == [90]
    assert send("get", "presets/", client=admin)["results"] == []


def run(*arguments):
    output = StringIO()
    call_command("highlights", *map(str, arguments), "--json", stdout=output)
    return json.loads(output.getvalue())


def test_the_command_renders_a_file_and_writes_a_library_videos_timeline(
    match, match_file, tmp_path
):
    rendered = run(match_file, "--length", "10s", "-o", tmp_path / "reel.mp4")
    listed = run(match.pk, "--length", "0:10", "-o", tmp_path / "reel.edl", "--folder", "D:\\Tapes")

    with (tmp_path / "reel.mp4").open("rb") as file:
        assert probe(file).stated_duration == pytest.approx(10, rel=0.05)
    assert listed["clips"] == rendered["clips"]
    assert "* FROM FILE: D:\\Tapes\\Cup final.mp4" in (tmp_path / "reel.edl").read_text()


def test_the_command_never_writes_over_its_input(match_file):
    with pytest.raises(CommandError, match="never written over"):
        run(match_file, "-o", match_file)
