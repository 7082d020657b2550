import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.stack import PASSWORD

# Playwright's own download has no H.264, so the tests use the system's browser.
NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def chromium():
    return os.environ.get("SIDELINE_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), "")


@pytest.fixture(scope="module")
def browser():
    if not (program := chromium()):
        pytest.skip("neither Chromium nor Chrome is installed, and SIDELINE_CHROMIUM is not set")
    expect.set_options(timeout=40_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def blank_page(browser):
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda note: "Content Security" in note.text and faults.append(note.text))
    yield page
    context.close()
    assert faults == []


def sign_in_by_form(page, stack):
    page.goto(stack.url)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Library")).to_be_visible()
    page.wait_for_load_state()


@pytest.fixture
def page(blank_page, stack):
    sign_in_by_form(blank_page, stack)
    return blank_page
