"""Import, label by keyboard, train, promote, and see a video's label change."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.footage import ffmpeg, real
from tests.photos import photo, real_photos, zipped
from tests.stack import Stack, eventually


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """Its own, since this changes the live sport model."""
    running = Stack(tmp_path_factory.mktemp("teaching"))
    running.token = running.add_user("admin", "admin")
    yield running.start()
    running.stop()


def send(page, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    chooser.value.set_files(files)


def go(page, *links):
    for name in links:
        before = page.url
        page.get_by_role("link", name=name, exact=True).click()
        page.wait_for_url(lambda url, before=before: url != before)


def test_an_admin_teaches_a_new_sport(page, api, tmp_path):
    # Swimming under a name that says nothing, so that only the examples can teach it.
    photos = real_photos("swimming", 12)
    ffmpeg("-loop", 1, "-i", photos[0], "-t", 5, "-vf", "scale=320:180", tmp_path / "pool.mp4")
    video = api.upload(tmp_path / "pool.mp4")
    assert api.finished(video)["sport"] == "swimming"
    go(page, "Labels", "Sport")
    page.get_by_label("Name", exact=True).fill("Zorblat")
    page.get_by_role("button", name="Add the label").click()
    expect(page.get_by_role("link", name="Zorblat")).to_be_visible()

    archive = {f"tennis/{path.name}": path.read_bytes() for path in real_photos("tennis", 5)}
    (tmp_path / "set.zip").write_bytes(zipped(archive | {"tennis/empty.jpg": b""}))
    send(page, tmp_path / "set.zip")
    expect(page.get_by_text("5 added, 1 left out")).to_be_visible()
    page.get_by_text("What was left out").click()
    send(page, [*photos, min(real("photos/other_sports/chess").iterdir())])
    expect(page.get_by_text("13 added")).to_be_visible()
    expect(page.get_by_text("This file is empty.")).to_be_visible()
    expect(page.get_by_role("progressbar", name="Progress")).to_have_count(0)

    go(page, "Label 13 waiting")
    tiles = page.get_by_role("listbox", name="Examples").get_by_role("option")
    expect(tiles).to_have_count(13)
    tiles.filter(has_text="Chess?").click()
    page.keyboard.press("Delete")
    expect(tiles.filter(has_text="Irrelevant")).to_have_count(1)
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+a")
    page.keyboard.press("Space")
    page.keyboard.press("z")
    expect(tiles.filter(has_text="✓ Zorblat")).to_have_count(12)
    page.keyboard.press("Shift+Enter")
    expect(tiles.filter(has_text="✓ Chess")).to_have_count(1)
    expect(page.get_by_text("All saved")).to_be_visible()

    go(page, "Train")
    expect(page.get_by_text("It takes about")).to_be_visible()
    frames = []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda text: frames.append(text))
    )
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_role("heading", name="Version 2")).to_be_visible(timeout=120_000)
    assert any("Confusion matrix" in text and '"state": "running"' in text for text in frames)

    with page.expect_download() as download:
        page.get_by_role("button", name="PNG").click()
    assert Image.open(download.value.path()).format == "PNG"
    page.get_by_role("button", name="Tennis: 1 right").press("Enter")
    expect(tiles).to_have_count(1)
    page.keyboard.press("d")
    expect(tiles).to_contain_text("✓ Badminton")
    page.keyboard.press("Control+z")
    expect(page.get_by_text("All saved")).to_be_visible()
    page.keyboard.press("Escape")

    expect(page.get_by_text("Swimming → Zorblat")).to_be_visible()
    watcher = page.context.new_page()
    watcher.goto(page.url.replace("facets/sport/versions/2", f"videos/{video}"))
    page.get_by_role("button", name="Put it live").click()
    expect(watcher.get_by_label("Sport", exact=True)).to_have_value("zorblat")
    page.get_by_role("button", name="Roll back to this").click()
    expect(watcher.get_by_label("Sport", exact=True)).to_have_value("swimming")

    api.post("/api/v1/runs/", json={"facet": "sport"})
    go(page, "Version 3")
    page.get_by_label("Against").select_option("2")
    expect(page.get_by_text("They do equally well.")).to_be_visible()


def test_a_failed_save_is_shown_and_tried_again(page, api):
    api.post("/api/v1/facets/", json={"name": "Weather"})
    api.post("/api/v1/labels/", json={"facet": "weather", "name": "Rain"})
    go(page, "Labels", "Weather")
    send(page, {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": photo()})
    go(page, "Label 1 waiting")
    tile = page.get_by_role("listbox", name="Examples").get_by_role("option")
    expect(tile).to_be_focused()

    page.context.set_offline(True)
    page.keyboard.press("r")
    expect(tile).to_contain_text("Not saved")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()

    expect(page.get_by_text("All saved")).to_be_visible()
    assert api.get("/api/v1/examples/?facet=weather&queue=labelled").json()["count"] == 1


def test_spans_are_labelled_by_keyboard(page, api, new_video, stack):
    video = api.upload(new_video(2, 2))
    api.finished(video)
    api.put(f"/api/v1/videos/{video}/sport/", json={"sport": "cricket"})
    page.goto(f"{stack.url}/videos/{video}/")
    expect(page.get_by_text("in 2 shots")).to_be_visible()
    page.wait_for_function("() => document.querySelector('video').readyState > 1")

    def spans():
        events = [each for each in api.timeline(video)["events"] if each["is_span"]]
        return [(each["label"], round(each["start"], 1), round(each["end"], 1)) for each in events]

    for key in ["ArrowDown", "i", *["ArrowRight"] * 19, "o", "1", "Shift+R", "n", "2"]:
        page.keyboard.press(key)
    eventually(lambda: spans() == [("bowling", 2, 3.2), ("batting", 3.2, 4)], 20)

    for key in ("p", "Delete"):
        page.keyboard.press(key)
    eventually(lambda: spans() == [("batting", 3.2, 4)], 20)


def test_a_facets_and_a_labels_settings_are_saved(page, api):
    go(page, "Labels", "Stroke", "Settings")
    page.get_by_label("Least confidence").fill("0.9")
    page.get_by_label("Water polo").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    page.reload()
    go(page, "Examples", "Butterfly")
    page.get_by_label("What it looks like").fill("both arms at once\n\na dolphin kick")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()

    facet = api.get("/api/v1/facets/stroke/").json()
    assert (facet["least_confidence"], facet["sports"]) == (0.9, ["swimming", "water_polo"])
    assert facet["labels"][2]["descriptions"] == ["both arms at once", "a dolphin kick"]
