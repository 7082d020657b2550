"""ResNet50 on a real worker, watched over a real socket."""

import io
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.footage import ffmpeg
from tests.live.test_sockets import listen, until
from tests.photos import real_photos
from tests.stack import eventually

NAMES = {"form_a": "swimming", "form_b": "boxing"}
LOAD_ELSEWHERE = """
import json, sys
import keras, numpy as np
from PIL import Image
network = keras.saving.load_model(sys.argv[1])
pixels = [Image.open(path).resize((224, 224), Image.BILINEAR) for path in sys.argv[2:]]
assert not {"classifier", "webapp"} & set(sys.modules)
print(json.dumps(network.predict_on_batch(np.array(pixels, "float32")).argmax(axis=1).tolist()))
"""


@pytest.fixture(scope="module")
def folder(stack, tmp_path_factory):
    root = tmp_path_factory.mktemp("photos")
    for label, name in NAMES.items():
        for part, count in (("train", 6), ("val", 2)):
            (root / part / label).mkdir(parents=True)
            for path in real_photos(name, count, part):
                shutil.copy(path, root / part / label)
    counts = json.loads(stack.run("examples", "import", root, "--facet", "form", "--json").stdout)
    assert counts == {"added": 16, "duplicates": 0, "rejected": 0}
    return root


def last_line(stack, *arguments):
    return json.loads(stack.run(*arguments, "--facet", "form", "--json").stdout.splitlines()[-1])


def test_the_commands_train_and_evaluate(stack, folder):
    trained = last_line(stack, "train")
    scored = last_line(stack, "evaluate", folder / "val", "--model", trained["version"])

    assert (trained["accuracy"], trained["held_out"], trained["live"]) == (1, 4, False)
    assert (scored["labels"], scored["confusion"]) == (list(NAMES), [[2, 0], [0, 2]])


def test_a_network_survives_a_kill_and_a_cancel_and_goes_live(stack, api, folder, tmp_path):
    ffmpeg(
        "-loop",
        1,
        "-i",
        min(folder.glob("train/form_b/*")),
        "-t",
        4,
        "-s",
        "320x180",
        tmp_path / "a.mp4",
    )
    video = api.upload(tmp_path / "a.mp4")
    settings = {"epochs": 20, "unfrozen_stages": 1, "fine_tune_epochs": 12, "batch_size": 4}
    wanted = {"facet": "form", "recipe": "resnet50", "settings": settings}
    run = api.post("/api/v1/runs/", json=wanted).raise_for_status().json()
    url, job = f"/api/v1/runs/{run['id']}/", f"/api/v1/jobs/{run['job']}/"

    def epochs(message):
        return message["run"]["standing"]["epochs"]

    with listen(stack, f"/ws/runs/{run['id']}/", stack.token) as socket:
        until(socket, lambda message: len(epochs(message)) > 20, 240)
        eventually(lambda: any(stack.home.glob("media/models/*/checkpoints/*")))
        (worker,) = stack.children("--queues training")
        worker.kill()
        before = api.get(url).json()["standing"]
        until(socket, lambda message: message["run"]["activity"] == "Loading ResNet50")
    assert sum(map(sum, before["confusion"])) > 0
    assert before["seconds_left"] > 0

    assert api.post(f"{job}cancel/").json()["state"] == "cancelled"
    api.post(f"{job}retry/").raise_for_status()
    with listen(stack, f"/ws/runs/{run['id']}/", stack.token) as socket:
        messages = until(socket, lambda message: message["run"]["state"] in ("done", "failed"), 300)
    done = messages[-1]["run"]

    assert done["error"] == ""
    assert done["accuracy"] >= 0.75
    # A fresh start would draw other weights, and so other losses.
    assert epochs(messages[0])[:4] == epochs(messages[-1])[:4] == before["epochs"][:4]
    assert [each["phase"] for each in epochs(messages[-1])] == ["Head"] * 20 + ["Last stage"] * 12
    assert [*stack.home.glob("media/models/*/checkpoints/*")] == []

    version = f"/api/v1/facets/form/versions/{done['version']}/"
    api.finished(video)
    api.patch("/api/v1/facets/form/", json={"least_confidence": 0.5}).raise_for_status()
    api.post(f"{version}promote/").raise_for_status()
    eventually(lambda: "form_b" in [event["label"] for event in api.timeline(video)["events"]])
    api.post("/api/v1/facets/form/versions/withdraw/").raise_for_status()

    zipfile.ZipFile(io.BytesIO(api.get(f"{version}download/").content)).extractall(tmp_path)
    pictures = sorted(folder.glob("train/*/*"))[::6]
    script = [sys.executable, "-I", "-c", LOAD_ELSEWHERE, tmp_path / "network.keras", *pictures]
    chosen = json.loads(subprocess.run(script, capture_output=True, check=True).stdout)
    columns = json.loads((tmp_path / "model.json").read_text())["network"]["columns"]
    assert [columns[index] for index in chosen] == [path.parent.name for path in pictures]

    (web,) = stack.children("uvicorn")
    assert [each.path for each in web.memory_maps() if "libtensorflow" in each.path] == []
