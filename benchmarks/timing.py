"""What the benchmarks of speed share."""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import django
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.footage import Footage
from tests.browser.conftest import QUIET, chromium, sign_in_by_form
from tests.stack import Stack


def seconds_for(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def p95(times):
    return f"{statistics.quantiles(times, n=20)[-1] * 1000:.0f} ms"


def p95_of_page(api, path):
    return p95([seconds_for(lambda: api.get(path).raise_for_status()) for _ in range(60)])


def gigabytes_in_use(stack):
    processes = [psutil.Process(stack.process.pid), *stack.children()]
    return sum(process.memory_full_info().pss for process in processes) / 1e9


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=lambda given: Path(given).resolve())
    parser.add_argument("--keep", type=Path, help="a folder that keeps the built footage")
    return parser


@contextmanager
def serving(arguments, before_it_starts=lambda stack: None):
    """A new library's server, a client that is signed in as its admin, and the footage."""
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder))
        token = stack.add_user("admin", "admin")
        before_it_starts(stack)
        api = stack.start().client(token)
        try:
            sign_in(stack, api)
            yield stack, api, Footage(arguments.data, arguments.keep or stack.folder)
        finally:
            stack.stop()


def open_database(stack):
    os.environ |= {"SIDELINE_HOME": str(stack.home), "DJANGO_SETTINGS_MODULE": "webapp.settings"}
    django.setup()


def sign_in(stack, api, name="admin"):
    script = "from django.test import Client; c = Client();"
    script += f"c.force_login(User.objects.get(username={name!r})); print(c.session.session_key)"
    api.cookies["sideline_session"] = stack.run("shell", "-v0", "-c", script).stdout.strip()


def forget(api, video):
    api.delete(f"/api/v1/videos/{video}/").raise_for_status()
    api.delete(f"/api/v1/bin/{video}/").raise_for_status()


@contextmanager
def browser_page(stack):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(), args=QUIET)
        page = browser.new_page(base_url=stack.url, viewport={"width": 1440, "height": 900})
        sign_in_by_form(page, stack)
        yield page
