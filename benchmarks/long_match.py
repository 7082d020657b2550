"""A three-hour match on a real server: memory, storage, highlights and the timeline. Then a render.

python -m benchmarks.long_match DATA_FOLDER [--keep FOLDER]
"""

import time

from benchmarks.server import send_by_tus
from benchmarks.timing import (
    browser_page,
    gigabytes_in_use,
    p95,
    p95_of_page,
    parser_for,
    seconds_for,
    serving,
)
from tests.footage import ffmpeg
from tests.stack import eventually

SPANS = [(start, start + 5) for start in range(3, 60, 10)]
SCROLL_AND_ZOOM = """async () => {
  const [scroller, gaps] = [document.querySelector(".scroller"), []];
  for (let frame = 0, before = await new Promise(requestAnimationFrame); frame < 600; frame++) {
    if (frame % 60 === 59) document.querySelector("[data-do=zoomIn]").click();
    scroller.scrollLeft += 20;
    const now = await new Promise(requestAnimationFrame);
    gaps.push((now - before) / 1000);
    before = now;
  }
  return gaps;
}"""


def stored_bytes(stack, api):
    api.get("/api/v1/search/?q=a+dunk")  # The index catches up.
    [(database,)] = stack.rows("SELECT sum(pgsize) FROM dbstat")
    files = [path for name in ("media", "index") for path in (stack.home / name).rglob("*")]
    return database + sum(path.stat().st_size for path in files if path.is_file())


def analyse(stack, api, path):
    before, most = stored_bytes(stack, api), 0
    pk = send_by_tus(api, path)
    while not stack.is_idle():
        most = max(most, gigabytes_in_use(stack))
        time.sleep(0.5)
    video = api.video(pk)
    assert video["status"] == "ready", video["error"]
    added = stored_bytes(stack, api) - before - path.stat().st_size
    print(f"most memory while it is analysed: {most:.1f} GB")
    print(f"stored beside the original: {added / video['duration'] * 3600 / 1e6:.0f} MB an hour")
    return pk


def time_highlights(api, pk):
    for text in ("", "a jump shot"):
        asks = ({"videos": [pk], "seconds": 300 + n, "text": text} for n in range(20))
        times = [seconds_for(lambda ask=ask: api.ask("highlights/", **ask)) for ask in asks]
        print(f"five minutes of highlights, with the text {text!r}, p95: {p95(times)}")


def time_the_page(stack, api, pk):
    for path in (f"/videos/{pk}/", f"/api/v1/videos/{pk}/timeline/"):
        print(f"{path}, p95: {p95_of_page(api, path)}")
    with browser_page(stack) as page:
        page.goto(f"/videos/{pk}/", wait_until="networkidle")
        gaps = page.evaluate(SCROLL_AND_ZOOM)
        print(f"a frame while the timeline scrolls and zooms, p95: {p95(gaps)}")
        print(f"the slowest of them: {max(gaps) * 1000:.0f} ms")


def time_a_render(stack, api, path):
    """ffmpeg makes the same cuts, at the same quality, and levels each one's sound."""
    video = api.finished(send_by_tus(api, path))["id"]
    clips = [{"video": video, "start": start, "end": end} for start, end in SPANS]
    inputs = [word for s, e in SPANS for word in ("-ss", s, "-t", e - s, "-i", path)]
    parts = range(len(SPANS))
    graph = "".join(f"[{n}:a]loudnorm=I=-20,aformat=fltp:48000:stereo[a{n}];" for n in parts)
    graph += "".join(f"[{n}:v][a{n}]" for n in parts) + f"concat=n={len(SPANS)}:a=1"
    options = [
        "-preset",
        "veryfast",
        "-crf",
        18,
        "-g",
        50,
        "-b:a",
        "192k",
        "-movflags",
        "faststart",
    ]

    def by_sideline():
        reel = api.ask("reels/", title="Timed", clips=clips)["id"]
        render = api.ask(f"reels/{reel}/render/", height=None)["id"]
        eventually(lambda: api.get(f"/api/v1/renders/{render}/").json()["file_url"], every=0.2)

    def by_ffmpeg():
        ffmpeg(*inputs, "-filter_complex", graph, *options, stack.folder / "reel.mp4")

    rounds = [(seconds_for(by_sideline), seconds_for(by_ffmpeg)) for _ in range(3)]
    ours, theirs = (sum(each) / 3 for each in zip(*rounds, strict=True))
    print(f"a 30 s reel in 1080p: {ours:.1f} s; ffmpeg {theirs:.1f} s, {theirs / ours:.2f} x")


if __name__ == "__main__":
    with serving(parser_for(__doc__).parse_args()) as (stack, api, footage):
        time_a_render(stack, api, footage.broadcast)
        match = analyse(stack, api, footage.three_hours)
        time_highlights(api, match)
        time_the_page(stack, api, match)
