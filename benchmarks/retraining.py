"""Times `quick` on 10,000 examples and re-tagging 100,000 moments, through a real server's API.

python -m benchmarks.retraining DATA_FOLDER
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.examples import near_each, one_stored_picture, real_vectors
from benchmarks.search_speed import MOMENTS_EACH, add_moments, perturbed
from benchmarks.timing import open_database, p95_of_page, sign_in
from tests.photos import store_examples
from tests.stack import Stack, eventually

EXAMPLES, VIDEOS = 10_000, 100_000 // MOMENTS_EACH
PAGES = [
    "/facets/sport/", "/api/v1/examples/?facet=sport&queue=labelled", "/facets/sport/train/",
    "/facets/sport/versions/3/", "/facets/sport/versions/3/against/",
]  # fmt: skip


def fill(stack, photos):
    open_database(stack)
    from django.db import connection, transaction
    from django.utils import timezone

    from webapp.library.models import Pack, Video
    from webapp.taxonomy.models import Facet

    real = real_vectors(photos)
    sport = Facet.objects.get(slug="sport")
    stored = one_stored_picture(photos)
    for slug, vectors in real.items():
        count = -(-EXAMPLES // len(vectors) // len(real))
        store_examples(sport, slug, near_each(vectors, count), split="train", **stored)
        store_examples(sport, slug, near_each(vectors, count // 4), split="held_out")
    every, random, ids = np.vstack([*real.values()]), np.random.default_rng(0), range(1, VIDEOS + 1)
    without_a_file = {"offline": True, "analysed_at": timezone.now()}
    with transaction.atomic():
        Video.objects.bulk_create(
            Video(pk=n, title=n, size=1, content_hash=n, duration=40, **without_a_file) for n in ids
        )
        Pack.objects.bulk_create(Pack(pk=n, video_id=n, start=0, end=40, file=str(n)) for n in ids)
        for n in ids:
            add_moments(n, perturbed(every, random))
    connection.close()


def timed(api, name, path, **body):
    began = time.perf_counter()
    job = api.post(path, json=body).raise_for_status().json()["job"]

    def has_ended():
        time.sleep(0.1)
        return api.get(f"/api/v1/jobs/{job}/").json()["finished_at"]

    eventually(has_ended, 600)
    ended = api.get(f"/api/v1/jobs/{job}/").json()
    assert ended["state"] == "done", ended["error"]
    print(f"{name}: {time.perf_counter() - began:.1f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder))
        token = stack.add_user("admin", "admin")
        fill(stack, Path(sys.argv[1], "photos/sports14/train"))
        try:
            api = stack.start().client(token)
            api.get("/api/v1/search/?q=warm+up")
            for name in ("quick, with Keras to load", "quick"):
                timed(api, name, "/api/v1/runs/", facet="sport")
            timed(
                api, "quick, filtered", "/api/v1/runs/", facet="sport", similarity_filter="within"
            )
            sign_in(stack, api)
            for path in PAGES:
                print(f"{path}, p95: {p95_of_page(api, path)}", flush=True)
            for name, number in (("re-tagging every answer", 2), ("re-tagging again", 3)):
                timed(
                    api,
                    name,
                    f"/api/v1/facets/sport/versions/{number}/promote/",
                    even_if_worse=True,
                )
        finally:
            stack.stop()
