"""A real `sideline start`, with its Redis, web server and workers, on a data folder of its own."""

import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import httpx
import psutil
import psycopg

PASSWORD = "a long test phrase"
COMMAND = os.environ.get("SIDELINE_COMMAND") or str(Path(sys.executable).with_name("sideline"))


def eventually(check, seconds=90, every=0.05):
    """The first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(every)
    return value


class Stack:
    def __init__(self, folder, command=COMMAND, **variables):
        folder.mkdir(exist_ok=True)
        self.folder, self.command, self.port = folder, command, 0
        self.home = folder / "home"
        self.log = folder / "output.log"
        self.environment = os.environ | {
            "SIDELINE_HOME": str(self.home),
            "SIDELINE_IMPORT_ROOTS": str(folder / "share"),
            "SIDELINE_WATCH_SECONDS": "1",
        }
        for name in ("DJANGO_SETTINGS_MODULE", "DATABASE_URL"):
            self.environment.pop(name, None)
        self.environment |= variables

    def run(self, *arguments, check=True, **environment):
        return subprocess.run(
            [self.command, *map(str, arguments)],
            env=self.environment | environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=check,
        )

    def start(self, *options, wait=True):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [self.command, "start", "--port", str(self.port), *options],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        try:
            self.port = int(self.printed(r"is at .*?http://[\d.]+:(\d+)")[1])
            self.url = f"http://127.0.0.1:{self.port}"
            eventually(lambda: not wait or self.is_healthy(), 240)
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def printed(self, pattern):
        def look():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(pattern, self.log.read_text())

        return eventually(look)

    def is_healthy(self):
        try:
            return httpx.get(f"{self.url}/healthz", trust_env=False, timeout=30).status_code == 200
        except httpx.TransportError:
            return False

    def children(self, word=""):
        family = psutil.Process(self.process.pid).children()
        living = [child for child in family if child.status() != psutil.STATUS_ZOMBIE]
        return [child for child in living if word in " ".join(child.cmdline())]

    def rows(self, query):
        """Straight from the database, which works while every process is down."""
        if url := self.environment.get("DATABASE_URL"):
            with psycopg.connect(url) as database:
                return database.execute(query).fetchall()
        with closing(sqlite3.connect(self.home / "database/sideline.sqlite3", 30)) as database:
            return database.execute(query).fetchall()

    def is_idle(self):
        return not self.rows("SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running')")

    def add_user(self, name, role):
        """Gives an API token."""
        script = (
            "from webapp.accounts.services import issue_token\n"
            f"user = User.objects.create_user({name!r}, password={PASSWORD!r}, role={role!r})\n"
            "print(issue_token(user=user, name='tests'))"
        )
        return self.run("shell", "-v0", "-c", script).stdout.strip()

    def client(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return Api(base_url=self.url, headers=headers, trust_env=False, timeout=60)


class Api(httpx.Client):
    def upload(self, path, name=None):
        with path.open("rb") as file:
            response = self.post("/api/v1/videos/", files={"file": (name or path.name, file)})
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def ask(self, path, **data):
        return self.post(f"/api/v1/{path}", json=data).raise_for_status().json()

    def video(self, pk):
        return self.get(f"/api/v1/videos/{pk}/").json()

    def timeline(self, pk):
        return self.get(f"/api/v1/videos/{pk}/timeline/").json()

    def finished(self, pk, seconds=120):
        eventually(lambda: self.video(pk)["status"] in ("ready", "failed"), seconds)
        return self.video(pk)
