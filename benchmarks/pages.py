"""Pages at 50,000 videos and 100,000 examples, and a label's way from the key to the database.

python -m benchmarks.pages DATA_FOLDER
"""

from functools import partial

import numpy as np

from benchmarks.examples import near_each, one_stored_picture, real_vectors
from benchmarks.timing import browser_page, open_database, p95, p95_of_page, parser_for, serving
from tests.photos import store_examples

VIDEOS, EXAMPLES = 50_000, 100_000
EXAMPLES_API = "/api/v1/examples/?facet=sport&queue="
PAGES = [
    "/", "/?sport=archery&sort=title", "/?sort=longest&page=500", "/api/v1/videos/", "/videos/1/",
    "/facets/", "/facets/sport/", "/facets/sport/label/", "/facets/sport/train/",
    *(EXAMPLES_API + queue for queue in ("uncertain", "mislabelled", "duplicates", "labelled")),
]  # fmt: skip
WATCH_KEYS = """() => {
  window.pressed = [];
  addEventListener("keydown", (event) => pressed.push(event.timeStamp), true);
}"""
ANSWERED = (
    """performance.getEntriesByType("resource").filter((e) => e.name.endsWith("/answers/"))"""
)


def fill(data, stack):
    """One example in five has no label yet."""
    open_database(stack)
    from django.db import connection
    from django.utils import timezone

    from webapp.library.models import Video
    from webapp.taxonomy.models import Facet

    sport, photos = Facet.objects.get(slug="sport"), data / "photos/sports14/train"
    labels, analysed = list(sport.labels.all()[:20]), {"analysed_at": timezone.now(), "size": 1}
    Video.objects.bulk_create(
        Video(title=n, sort_title=n, content_hash=n, duration=n, sport=labels[n % 20], **analysed)
        for n in range(VIDEOS)
    )
    stored = one_stored_picture(photos)
    real = real_vectors(photos)
    for slug, vectors in real.items():
        count = -(-EXAMPLES * 4 // 5 // len(vectors) // len(real))
        store_examples(sport, slug, near_each(vectors, count), **stored)
    every = np.vstack([*real.values()])
    count = -(-EXAMPLES // 5 // len(every))
    store_examples(sport, "", near_each(every, count), **stored)
    connection.close()


def time_keys(page):
    page.goto("/facets/sport/label/")
    page.get_by_role("listbox", name="Examples").get_by_role("option").first.click()
    page.evaluate("performance.setResourceTimingBufferSize(1e5)")
    page.evaluate(WATCH_KEYS)
    for _ in range(100):
        with page.expect_response("**/answers/") as saved:
            page.keyboard.press("t")  # Tennis, which has thousands of examples.
        assert saved.value.ok
        page.wait_for_timeout(200)
    times = page.evaluate(f"{ANSWERED}.map((each, n) => (each.responseEnd - pressed[n]) / 1000)")
    print(f"a key to saved: median {np.median(times) * 1000:.0f} ms, p95 {p95(times)}")


if __name__ == "__main__":
    arguments = parser_for(__doc__).parse_args()
    with serving(arguments, partial(fill, arguments.data)) as (stack, api, _):
        for path in PAGES:
            print(f"{path}, p95: {p95_of_page(api, path)}")
        with browser_page(stack) as page:
            time_keys(page)
