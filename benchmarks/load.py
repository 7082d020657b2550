"""Uploads, open sockets and people who search and label, all at once on a real server.

python -m benchmarks.load [--postgresql] [--seconds N]
"""

import argparse
import itertools
import random
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from websockets.sync.client import connect

from benchmarks.server import TUS
from tests import library, services
from tests.footage import scene, write_video
from tests.photos import photo
from tests.stack import Stack, eventually

UPLOADS, SOCKETS, PEOPLE, EXAMPLES_EACH = 20, 200, 50, 3
UPLOAD_CHUNKS, CHUNK_BYTES, THINKING_SECONDS = 40, 256 * 1024, 3
ALWAYS_CHANGING = "/ws/facets/shape/"
PATHS = ("/ws/library/", "/ws/videos/1/", "/ws/jobs/", ALWAYS_CHANGING)
WORDS = ("white ball", "colours", "diving catch", "a crowd", "finale", "net")
ADD_PEOPLE = f"""
from webapp.accounts.services import issue_token
for n in range({PEOPLE}):
    user = User.objects.create_user(f"person-{{n}}", role="contributor")
    print(issue_token(user=user, name="load"))
"""


class Load:
    def __init__(self, stack, seconds):
        self.stack, self.end = stack, time.monotonic() + seconds
        self.times, self.statuses, self.labels = defaultdict(list), [], {}
        self.clip = write_video(stack.folder / "clip.mp4", scene(0, 100)).read_bytes()

    def goes_on(self, after):
        time.sleep(after)
        return time.monotonic() < self.end

    def timed(self, name, answer):
        self.times[name].append(answer.elapsed.total_seconds())
        self.statuses.append(answer.status_code)
        return answer

    def upload(self, token):
        """One 10 MB video after another, each at the pace of a slow line."""
        api = self.stack.client(token)
        while self.goes_on(random.random()):
            padding = UPLOAD_CHUNKS * CHUNK_BYTES - len(self.clip)
            content = self.clip + padding.to_bytes(4) + b"free" + random.randbytes(padding - 8)
            begun = api.post("/api/v1/uploads/", headers=TUS | {"Upload-Length": str(len(content))})
            url = self.timed("upload, a chunk", begun).headers["Location"]
            headers = TUS | {"Content-Type": "application/offset+octet-stream"}
            for at in range(0, len(content), CHUNK_BYTES):
                chunk, offset = content[at : at + CHUNK_BYTES], {"Upload-Offset": str(at)}
                self.timed(
                    "upload, a chunk", api.patch(url, content=chunk, headers=headers | offset)
                )
                if not self.goes_on(1):
                    return

    def listen(self, token, path):
        url, arrivals = f"ws://127.0.0.1:{self.stack.port}{path}", []
        headers = {"Authorization": f"Bearer {token}"}
        with connect(url, additional_headers=headers, proxy=None, open_timeout=60) as socket:
            while self.goes_on(0):
                with suppress(TimeoutError):
                    socket.recv(5)
                    arrivals.append(time.monotonic())
        if path == ALWAYS_CHANGING:
            self.times["between a page's updates"] += np.diff(arrivals).tolist()
        return len(arrivals)

    def work(self, token, examples):
        api = self.stack.client(token)
        while self.goes_on(random.uniform(0, 2 * THINKING_SECONDS)):
            if random.random() < 0.5:
                self.timed("search", api.get("/api/v1/search/", params={"q": random.choice(WORDS)}))
                continue
            pk, label = random.choice(examples), random.choice(("round", "square"))
            body = {"facet": "shape", "changes": [{"id": pk, "answer": "labelled", "label": label}]}
            if self.timed("label", api.post("/api/v1/examples/answers/", json=body)).is_success:
                self.labels[pk] = label


def prepare(stack, api):
    api.upload(library.small_video(stack.folder / "Finale.mp4", 1))
    library.add_examples(api)
    for _ in range(EXAMPLES_EACH):
        files = [("file", (f"{n}.jpg", photo())) for n in range(PEOPLE)]
        api.post("/api/v1/example-imports/", data={"facet": "shape"}, files=files)
    eventually(stack.is_idle, 300)
    unlabelled = stack.rows("SELECT id FROM labelling_example WHERE label_id IS NULL")
    return stack.run("shell", "-v0", "-c", ADD_PEOPLE).stdout.split(), [pk for (pk,) in unlabelled]


def measure(stack, api, seconds):
    tokens, examples = prepare(stack, api)
    load, paths = Load(stack, seconds), zip(itertools.cycle(tokens), itertools.cycle(PATHS))
    with ThreadPoolExecutor(UPLOADS + SOCKETS + PEOPLE) as pool:
        sockets = [pool.submit(load.listen, *next(paths)) for _ in range(SOCKETS)]
        others = [pool.submit(load.upload, token) for token in tokens[:UPLOADS]]
        others += [pool.submit(load.work, t, examples[n::PEOPLE]) for n, t in enumerate(tokens)]
    for name, times in load.times.items():
        middle, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"{name}: {len(times)}, median {middle * 1000:.0f} ms, p95 {p95 * 1000:.0f} ms")
    print("answers:", dict(Counter(load.statuses)))
    print("clients cut off:", [repr(f.exception()) for f in sockets + others if f.exception()])
    print("socket messages:", sum(f.result() for f in sockets if not f.exception()))
    eventually(stack.is_idle, 600, every=1)
    query = "SELECT e.id, l.slug FROM labelling_example e JOIN taxonomy_label l ON l.id = label_id"
    print(f"labels lost: {len(load.labels.items() - {*stack.rows(query)})} of {len(load.labels)}")
    print("jobs:", stack.rows("SELECT state, count(*) FROM jobs_job GROUP BY 1"))
    log = stack.log.read_text()
    print({word: log.count(word) for word in ("database is locked", "deadlock", "Traceback")})
    if "Traceback" in log:
        print(log[log.index("Traceback") :][:8000])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--seconds", type=float, default=300)
    arguments = parser.parse_args()
    with ExitStack() as running:
        folder, variables = Path(running.enter_context(tempfile.TemporaryDirectory())), {}
        if arguments.postgresql:
            variables["DATABASE_URL"] = running.enter_context(services.postgres())("load")
        stack = Stack(folder, **variables)
        token = stack.add_user("admin", "admin")
        running.callback(stack.start().stop)
        measure(stack, stack.client(token), arguments.seconds)
