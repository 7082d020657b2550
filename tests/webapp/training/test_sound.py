import io
import json
import zipfile

import numpy as np
import pytest
from django.core.management import call_command
from scipy.io import wavfile

from classifier.recipes.listeners import from_bytes
from tests.footage import real, scene
from tests.matches import RATE, soundtrack, with_sound
from webapp.labelling.models import Example


def whistle(seed, seconds=2):
    times = np.arange(seconds * RATE) / RATE
    tone = np.sin(2 * np.pi * (2700 + 20 * seed) * times + 3 * np.sin(2 * np.pi * 25 * times))
    return (0.1 * tone + soundtrack(seconds)).astype("f4")


def wav(samples):
    content = io.BytesIO()
    wavfile.write(content, RATE, samples)
    return content.getvalue()


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), "--json", stdout=output)
    return json.loads(output.getvalue().splitlines()[-1])


@pytest.mark.parametrize("recipe", ["sound-svm", "sound-hmm"])
def test_a_new_sound_is_taught_and_the_shipped_ones_keep_working(
    recipe, send_examples, upload, work, send, admin, body_of, tmp_path
):
    sound = np.concatenate([soundtrack(6, talk=[(0, 6)]), whistle(3, 3)])
    video = upload(with_sound(tmp_path / "a.mp4", scene(1, 90), sound, rate=10))
    assert send_examples({f"whistle/{n}.wav": wav(whistle(n)) for n in range(10)}, facet="sound")[
        0
    ] == {"added": 10}

    run = send("post", "runs/", {"facet": "sound", "recipe": recipe, "promote": True}, 202, admin)
    work()

    assert send("get", f"runs/{run['id']}/", client=admin)["accuracy"] == 1
    events = send("get", f"videos/{video.pk}/timeline/")["events"]
    heard = {
        at: e["label"]
        for at in (3.5, 7.5)
        for e in events
        if e["start"] <= at < e["end"] and e["facet"] == "sound"
    }
    assert heard == {3.5: "calm_commentary", 7.5: "whistle"}
    assert admin.get("/facets/sound/versions/2/").status_code == 200
    download = zipfile.ZipFile(
        io.BytesIO(body_of(send("get", "facets/sound/versions/2/download/", client=admin)))
    )
    assert len(from_bytes(download.read("listener.npz")).labels) == 6


def test_a_span_becomes_a_sound_example_and_is_exported_as_one(
    upload, work, send, body_of, tmp_path
):
    video = upload(
        with_sound(tmp_path / "a.mp4", scene(1, 40), soundtrack(4, cheers=[(1, 3)]), rate=10)
    )
    work()

    send(
        "post",
        "spans/",
        {"facet": "sound", "video": video.pk, "label": "cheering", "start": 1, "end": 3},
        201,
    )
    work()

    example = Example.objects.get()
    assert (example.kind, example.suggestion.slug) == ("sound", "cheering")
    archive = zipfile.ZipFile(io.BytesIO(body_of(send("get", "facets/sound/export/"))))
    rate, samples = wavfile.read(io.BytesIO(archive.read(f"cheering/{example.pk}-a.wav")))
    assert len(samples) == 2 * rate


def test_the_commands_make_train_and_score_a_facet_of_sounds(tmp_path):
    for label in ("calm_speech", "ball_hit"):
        for number, path in enumerate(sorted(real(f"sound/{label}").iterdir())[:16]):
            folder = tmp_path / ("test" if number > 11 else "learn") / label
            folder.mkdir(parents=True, exist_ok=True)
            (folder / path.name).write_bytes(path.read_bytes())

    command("examples", "import", tmp_path / "learn", "--facet", "noise")

    assert command("train", "--facet", "noise", "--promote")["recipe"] == "sound-svm"
    assert command("evaluate", tmp_path / "test", "--facet", "noise")["confusion"] == [
        [4, 0],
        [0, 4],
    ]
