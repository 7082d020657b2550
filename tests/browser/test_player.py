import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.footage import ffmpeg, number_on, numbered, write_video


def open_video(page, stack, api, path):
    pk = api.upload(path)
    assert api.finished(pk)["status"] == "ready"
    page.goto(f"{stack.url}/videos/{pk}/")
    page.wait_for_function("() => document.querySelector('video').readyState > 1")
    expect(page.locator(".moments li").first).to_be_attached()
    return pk


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_function("() => !document.querySelector('video').seeking")


def frame_on_screen(page):
    page.wait_for_timeout(200)
    return number_on(np.asarray(Image.open(io.BytesIO(page.locator("video").screenshot()))))


def video_state(page, name):
    return page.evaluate("name => document.querySelector('video')[name]", name)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("original.mp4", "-c:v libx264"),
        ("late.mp4", "-c:v libx264 -output_ts_offset 7.3"),
        ("remuxed.ts", "-c:v libx264"),
        ("remuxed.mkv", "-c:v libx264"),
        ("transcoded.mxf", "-c:v mpeg2video -q:v 3 -bf 2"),
    ],
)
def test_times_match_the_picture_to_a_frame(name, options, page, stack, api, tmp_path):
    source = write_video(tmp_path / "source.mp4", numbered(200))
    ffmpeg("-i", source, *options.split(), tmp_path / name)
    page.set_viewport_size({"width": 1200, "height": 1000})
    open_video(page, stack, api, tmp_path / name)

    press(page, "Shift+ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft")

    assert frame_on_screen(page) == 127
    expect(page.locator("[data-part=timecode]")).to_have_text("00:00:05:02")
    press(page, "End")
    assert frame_on_screen(page) == 199


def test_source_timecode_drops_frames(page, stack, api, new_video, tmp_path):
    options = ["-r", "30000/1001", "-timecode", "10:00:59;28"]
    ffmpeg("-i", new_video(2), *options, tmp_path / "tape.mov")
    open_video(page, stack, api, tmp_path / "tape.mov")
    shown = page.locator("[data-part=timecode]")

    expect(shown).to_have_text("10:00:59;28")
    press(page, "ArrowRight", "ArrowRight")
    expect(shown).to_have_text("10:01:00;02")


def test_keys_shuttle_jump_and_zoom(page, stack, api, new_video):
    open_video(page, stack, api, new_video(10, 10, 10))

    press(page, "ArrowDown", "ArrowDown", "ArrowUp")
    assert video_state(page, "currentTime") == pytest.approx(10, abs=0.01)
    press(page, "l", "l")
    assert (video_state(page, "paused"), video_state(page, "playbackRate")) == (False, 2)
    page.keyboard.press("j")
    page.wait_for_function("() => document.querySelector('video').currentTime < 9.5")
    press(page, "k", "[")
    assert (video_state(page, "paused"), video_state(page, "playbackRate")) == (True, 0.5)
    press(page, "+", "+")
    zoom = page.locator(".scroller").evaluate("e => e.scrollWidth / e.clientWidth")
    assert zoom == pytest.approx(4, abs=0.01)


def test_details_are_edited_and_a_deletion_is_undone(page, stack, api, new_video):
    pk = open_video(page, stack, api, new_video(2))
    title = "<b>Final</b> jkl"

    page.get_by_label("Title").fill(title)
    page.get_by_label("Notes").press_sequentially("Rain, jkl")
    page.get_by_label("Tags").fill("cup, U14")
    page.get_by_label("Tags").press("Enter")
    page.get_by_role("button", name="Remove the tag cup").click()
    page.get_by_label("Sport").select_option("golf")
    expect(page.locator(".overlay")).to_contain_text("Golf")
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", name="Library")).to_be_visible()
    assert api.get(f"/api/v1/videos/{pk}/").status_code == 404
    page.get_by_role("button", name="Undo").click()

    expect(page.get_by_label("Title")).to_have_value(title)
    saved = api.video(pk)
    assert [saved[key] for key in ("notes", "tags", "sport")] == ["Rain, jkl", ["U14"], "golf"]
    page.go_back()
    expect(page.locator(f"#video-{pk}")).to_contain_text(title)


def test_no_page_is_wider_than_a_phone(page, stack, api, new_video):
    pk = api.finished(api.upload(new_video(1), f"{'long' * 50}.mp4"))["id"]
    page.set_viewport_size({"width": 390, "height": 844})

    for path in (
        "/",
        f"/videos/{pk}/",
        "/jobs/",
        "/bin/",
        "/users/",
        "/users/1/",
        "/account/",
        "/search/?q=long",
        "/collections/",
        "/import/",
    ):
        page.goto(stack.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
