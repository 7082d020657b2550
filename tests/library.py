"""Fills a running Sideline with one of everything, and reads it all back as its users see it."""

import hashlib

import numpy as np

from tests.footage import scene
from tests.matches import with_sound
from tests.photos import photo
from tests.stack import eventually

LISTS = (
    "videos",
    "bin",
    "collections",
    "facets",
    "reels",
    "renders",
    "shares",
    "presets",
    "runs",
    "facets/shape/versions",
)


def small_video(path, seed):
    sound = np.random.default_rng(seed).normal(0, 0.01, 32_000).astype("f4")
    return with_sound(path, scene(seed, 10, (96, 54)), sound, "-b:a", "16k", rate=5)


def add_examples(api, facet="shape"):
    api.ask("facets/", name=facet)
    paths = [f"{label}/{number}.jpg" for label in ("round", "square") for number in range(2)]
    files = [("file", ("file", photo(quality=20))) for _ in paths]
    api.post(
        "/api/v1/example-imports/", data={"facet": facet, "path": paths}, files=files
    ).raise_for_status()


def fill(stack, api, folder):
    stack.add_user("coach", "contributor")
    kept, binned = (api.upload(small_video(folder / f"Finale {n} ö.mp4", n)) for n in (1, 2))
    add_examples(api)
    eventually(stack.is_idle)
    collection = api.ask("collections/", name="Youth", restricted=True)["id"]
    api.patch(
        f"/api/v1/videos/{kept}/",
        json={"tags": ["cup"], "details": {"Tape": "7"}, "recorded_on": "2019-05-04"},
    )
    api.post(
        "/api/v1/videos/bulk/", json={"ids": [kept], "action": "move", "collection": collection}
    )
    api.put(f"/api/v1/videos/{kept}/sport/", json={"sport": "hockey"}).raise_for_status()
    api.ask("spans/", facet="view", video=kept, label="crowd", start=0.2, end=1)
    api.ask("events/", video=kept, name="Goal", start=0.5, end=1.5, note="Off the post")
    api.ask("presets/", name="Short", taste={"seconds": 30})
    api.ask("runs/", facet="shape", recipe="quick", promote=True)
    reel = api.ask("reels/", title="Best", clips=[{"video": kept, "start": 0.2, "end": 1.4}])
    render = api.ask(f"reels/{reel['id']}/render/")
    eventually(stack.is_idle)
    api.ask(f"renders/{render['id']}/share/", days=365)
    api.delete(f"/api/v1/videos/{binned}/").raise_for_status()


def everything(api):
    def read(path):
        return api.get(f"/api/v1/{path}").raise_for_status()

    found = {name: read(f"{name}/").json() for name in LISTS}
    files = [each["file_url"] for each in found["renders"]["results"]]
    for video in found["videos"]["results"]:
        found[f"timeline {video['id']}"] = timeline = api.timeline(video["id"])
        files += [video[name] for name in ("stream_url", "original_url", "poster_url")]
        files += [each["thumbnail_url"] for each in timeline["moments"]]
    for facet in ("sport", "view", "shape"):
        found[f"examples {facet}"] = examples = read(
            f"examples/?facet={facet}&queue=labelled"
        ).json()
        files += [url for each in examples["results"] for url in each["pictures"]]
    found["search"] = [
        (hit["video"], hit["start"]) for hit in read("search/?q=off+the+post").json()["results"]
    ]
    contents = {url: read(url.removeprefix("/api/v1/")).content for url in files}
    return found | {
        "files": {url: hashlib.sha256(each).hexdigest() for url, each in contents.items()}
    }
