"""Search over HTTP in a library of 50,000 videos and 1,000,000 moments, beside exact search.

The vectors are those of real photos, perturbed. The queries are real sentences.

python -m benchmarks.search_speed DATA_FOLDER [--index-alone MILLIONS]
"""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from django.db import connection, transaction

from benchmarks.footage import Footage
from benchmarks.search_quality import rows_of
from benchmarks.timing import open_database, p95, parser_for, seconds_for, sign_in
from classifier.arrays import unit_length
from classifier.backbones.encoder import shared_encoder
from classifier.media.photos import read_photo
from classifier.search.index import Block, VectorIndex
from tests.stack import Stack, eventually

VIDEOS, MOMENTS_EACH = 50_000, 20
QUERIES = [row["query"] for row in rows_of(Path(__file__).with_name("sports_queries.csv"))]


def perturbed(real, random):
    """One video's moments: near one photo, each about as far from it as neighbouring frames are."""
    noise = random.standard_normal((MOMENTS_EACH + 1, real.shape[1]), np.float32) * 0.009
    return unit_length(real[random.integers(len(real))] + noise[0] + noise[1:]).astype("<f2")


def add_moments(video, vectors):
    insert = (
        'INSERT INTO library_moment (video_id, pack_id, time, start, "end", "offset", size, '
        "encoder, embedding) VALUES (%s, %s, %s, %s, %s, 0, 0, %s, %s)"
    )
    rows = [
        (video, video, 2 * m, 2 * m, 2 * m + 2, shared_encoder().id, vector.tobytes())
        for m, vector in enumerate(vectors)
    ]
    with connection.cursor() as cursor:
        cursor.executemany(insert, rows)


def fill(stack, real, queries):
    """Gives each query's exact best score for each video."""
    open_database(stack)
    from webapp.library.models import Pack, Video
    from webapp.taxonomy.services import sports

    labels, random = list(sports()), np.random.default_rng(0)
    best = np.empty((VIDEOS, len(queries)))
    with transaction.atomic():
        ids = range(1, VIDEOS + 1)
        Video.objects.bulk_create(
            Video(pk=n, title=n, size=1, content_hash=n, duration=n, sport=labels[n % len(labels)])
            for n in ids
        )
        Pack.objects.bulk_create(Pack(pk=n, video_id=n, start=0, end=40, file=str(n)) for n in ids)
        for n in ids:
            vectors = perturbed(real, random)
            best[n - 1] = (vectors.astype(np.float32) @ queries.T).max(axis=0)
            add_moments(n, vectors)
    connection.close()
    return best


def over_http(folder, real, queries, footage):
    stack = Stack(folder)
    token = stack.add_user("viewer", "viewer")
    best, began = fill(stack, real, queries), time.perf_counter()
    try:
        api = stack.start().client(token)

        def search(text, **more):
            return api.get("/api/v1/search/", params={"q": text, **more}).json()["results"]

        search("warming up")
        print(f"start and first build of the index: {time.perf_counter() - began:.0f} s")
        size = sum(
            path.stat().st_size for path in (stack.home / "index").rglob("*") if path.is_file()
        )
        print(f"index: {size / 1e9:.2f} GB")
        # Each run's texts differ, since the server remembers recent ones.
        for name, suffix, more in [("plain", "", {}), ("filtered", ".", {"sport": "golf"})]:
            times = [seconds_for(partial(search, text + suffix, **more)) for text in QUERIES]
            print(f"{name}, p95: {p95(times)}")
        recalls = []
        for text, exact in zip(QUERIES, best.T, strict=True):
            if found := list(dict.fromkeys(hit["video"] for hit in search(text, limit=60)))[:20]:
                recalls.append(len(set(np.argsort(-exact)[:20] + 1) & set(found)) / 20)
        print(f"exact search's top 20 videos found: {np.mean(recalls):.1%}, {len(recalls)} queries")
        sign_in(stack, api, "viewer")
        for path in ("/", "/?sort=longest&page=500"):
            times = [seconds_for(partial(api.get, path)) for _ in range(40)]
            print(f"{path} as a viewer, p95: {p95(times)}")
        stack.run("import", footage.looped(10), "--in-place")
        eventually(lambda: stack.rows("SELECT 1 FROM jobs_step WHERE kind = 'analysis.scan'"))
        times = [seconds_for(partial(search, f"{text}!")) for text in QUERIES]
        assert not stack.is_idle()
        print(f"while a worker is busy, p95: {p95(times)}")
    finally:
        stack.stop()


def index_alone(folder, real, queries, millions):
    index, random = VectorIndex(folder, real.shape[1]), np.random.default_rng(0)
    index.refresh()
    # The scan costs the same whatever the values, so one block is written many times.
    vectors = np.concatenate([perturbed(real, random) for _ in range(500)])
    moments = [(n, 0, 0) for n in range(len(vectors))]
    index.append(Block(n, n, 0, moments, vectors) for n in range(millions * 100))
    times = [seconds_for(partial(index.scores, query)) for query in queries[:20]]
    median = f"{statistics.median(times) * 1000:.0f} ms"
    print(f"{len(index.rows):,} moments, the index alone: median {median}, p95 {p95(times)}")


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--index-alone", type=int, metavar="MILLIONS")
    arguments = parser.parse_args()
    photos = sorted(arguments.data.glob("photos/sports14/train/*/*"))[::10]
    real = shared_encoder().pictures([read_photo(photo.open("rb")) for photo in photos])
    queries = shared_encoder().texts(QUERIES)
    with tempfile.TemporaryDirectory() as folder:
        if arguments.index_alone:
            index_alone(Path(folder), real, queries, arguments.index_alone)
        else:
            over_http(
                Path(folder), real, queries, Footage(arguments.data, arguments.keep or Path(folder))
            )
