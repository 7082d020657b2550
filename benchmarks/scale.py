"""Time and memory on a real server, for each input at a usual size and at ten times that.

python -m benchmarks.scale DATA_FOLDER
"""

import io
import time
from concurrent.futures import ThreadPoolExecutor

from PIL import Image

from benchmarks.server import send_by_tus
from benchmarks.timing import parser_for, serving
from tests.photos import photo, zipped
from tests.stack import eventually


def large_photo(megapixels):
    side, buffer = round(megapixels**0.5 * 1000), io.BytesIO()
    Image.open(io.BytesIO(photo())).resize((side, side)).save(buffer, "JPEG")
    return buffer.getvalue()


def event_sheet(rows):
    lines = (f"{n / 500:.3f},{n / 500 + 1:.3f},Pass,{rows}" for n in range(rows))
    return "\n".join(["start,end,label,note", *lines]).encode()


def inputs(api, footage):
    """Each one's unit, its usual size, how it is made and how it is sent."""

    def to(path, name, **data):
        return lambda content: api.post(
            f"/api/v1/{path}", data=data, files={"file": (name, content)}, timeout=600
        ).raise_for_status()

    def archive(count):
        return zipped({f"golf/{n}.jpg": photo() for n in range(count)})

    return [
        ("minutes of 1080p", 1, footage.looped, lambda path: send_by_tus(api, path)),
        ("megapixels", 12, large_photo, to("example-imports/", "a.jpg", facet="sport")),
        ("photos in a ZIP", 20, archive, to("example-imports/", "a.zip", facet="sport")),
        ("imported events", 2000, event_sheet, to("videos/1/events/import/", "a.csv")),
    ]


def cost(stack, send, content):
    """Seconds until the work is done, and the most resident memory above what it began with."""
    children = stack.children()

    def resident():
        return sum(child.memory_info().rss for child in children)

    before = most = resident()
    began = time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        sent = pool.submit(send, content)
        while not (sent.done() and stack.is_idle()):
            most = max(most, resident())
            time.sleep(0.05)
    sent.result()
    return f"{time.perf_counter() - began:.1f} s, {(most - before) / 1e6:.0f} MB more"


if __name__ == "__main__":
    with serving(parser_for(__doc__).parse_args()) as (stack, api, footage):
        api.upload(footage.broadcast)
        eventually(stack.is_idle)
        for unit, usual, make, send in inputs(api, footage):
            for size in (usual, 10 * usual):
                print(f"{size} {unit}: {cost(stack, send, make(size))}", flush=True)
