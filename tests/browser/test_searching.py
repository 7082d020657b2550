import re

import pytest
from playwright.sync_api import expect

from tests.footage import shapes, write_video
from tests.stack import eventually


def test_search_lands_on_the_moment(page, api, tmp_path):
    path = write_video(tmp_path / "shapes.mp4", shapes("green triangle", "red circle"))
    api.patch(f"/api/v1/videos/{api.finished(api.upload(path))['id']}/", json={"tags": ["Drill"]})
    page.keyboard.press("/")
    page.keyboard.type("a red circle\n")
    page.get_by_label("Drill").check()
    expect(page).to_have_url(re.compile("tag=drill"))
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".filters").get_by_role("link", name="a red circle")).to_be_visible()

    page.locator(".card .still").first.hover()
    expect(page.locator(".card video")).to_be_visible()
    page.locator(".card a").first.click()

    expect(page.locator("[data-part=timecode]")).to_have_text("00:00:04:00")
    page.get_by_label("Search in this video").fill("a green triangle")
    page.keyboard.press("Enter")
    page.locator("[data-part=found] button", has_text="0:00").click()
    page.wait_for_function("() => !document.querySelector('video').seeking")
    page.get_by_role("button", name="More like this frame").click()
    expect(page.get_by_role("heading", name="Like this picture")).to_be_visible()
    expect(page.locator(".card").first).to_contain_text(re.compile(r"0:00 . 0:04\s+shapes"))


@pytest.mark.parametrize(
    ("event", "holder"), [("paste", "clipboardData"), ("drop", "dataTransfer")]
)
def test_a_pasted_or_dropped_picture_is_searched_by(event, holder, page):
    script = """async ([name, holder]) => {
        const canvas = document.createElement("canvas"), files = new DataTransfer();
        const blob = await new Promise((done) => canvas.toBlob(done));
        files.items.add(new File([blob], "frame.png", { type: "image/png" }));
        dispatchEvent(Object.assign(new Event(name), { [holder]: files }));
    }"""
    page.evaluate(script, [event, holder])

    expect(page.get_by_role("heading", name="Like this picture")).to_be_visible()
    expect(page.locator(".tray")).to_be_hidden()


def test_an_archive_is_brought_in_and_organised(page, stack, api, new_video, tmp_path):
    (stack.folder / "share").mkdir()
    for name in ("tape one", "tape two"):
        new_video(1).rename(stack.folder / f"share/{name}.mp4")
    page.get_by_role("link", name="Collections").click()
    page.locator("#new-collection").get_by_label("Name").fill("Tapes")
    page.get_by_role("button", name="Make the collection").click()
    expect(page.get_by_role("heading", name="Tapes")).to_be_visible()
    page.get_by_role("link", name="Import").click()
    page.get_by_role("button", name="Estimate time and disk").click()
    expect(page.get_by_text("2 new files")).to_be_visible()
    page.get_by_role("button", name="Watch this folder").click()
    expect(page.get_by_role("button", name="Stop watching")).to_be_visible()

    page.get_by_role("link", name="Library").click()
    expect(page.locator(".card[data-status=ready]", has_text="tape t")).to_be_visible()
    for name in ("tape one", "tape two"):
        page.get_by_label(f"Select {name}").check()
    page.get_by_label("Move the selected videos").select_option(label="Tapes")
    expect(page.get_by_text("Moved 2 videos")).to_be_visible()
    page.get_by_role("link", name="Import").click()
    (tmp_path / "list.csv").write_text("File,Teams\ntape one,Leeds v Hull\n")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Import a CSV file").click()
    chooser.value.set_files(tmp_path / "list.csv")
    expect(page.get_by_text("Updated 1 video.")).to_be_visible()

    page.get_by_label("Search the library").fill("leeds")
    page.keyboard.press("Enter")
    expect(page.locator(".filters")).to_contain_text("Tapes")
    page.locator(".card a", has_text="tape one").click()
    page.get_by_label("Value").fill("Leeds v York")
    page.get_by_label("Recorded").fill("1998-02-01")
    page.get_by_label("Notes").focus()
    pk = page.url.split("/")[4]
    eventually(lambda: api.video(pk)["recorded_on"] == "1998-02-01", 20)
    assert api.video(pk)["details"] == {"Teams": "Leeds v York"}
