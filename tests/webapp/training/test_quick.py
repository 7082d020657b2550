import csv
import io
import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from django.db.models import F

from tests.footage import scene, shapes, write_video
from tests.photos import store_examples, vectors_near
from webapp.labelling.models import Example
from webapp.taxonomy.loading import load_model
from webapp.training.comparing import chance_better
from webapp.training.models import Run

JSON = "application/json"
VERSIONS = "/api/v1/facets/sport/versions/"


@pytest.fixture
def train(admin, work):
    def run(**options):
        started = admin.post("/api/v1/runs/", {"facet": "sport", **options}, JSON)
        assert started.status_code == 202, started.content
        work()
        finished = admin.get(f"/api/v1/runs/{started.json()['id']}/").json()
        assert finished["state"] == "done", finished["error"]
        return finished

    return run


@pytest.fixture
def taught(sport, looks):
    """Circles are golf, and triangles polo."""
    pairs = {"golf": "red circle", "polo": "green triangle"}
    return {
        slug: store_examples(sport, slug, vectors_near(looks[name], 20, seed))
        for seed, (slug, name) in enumerate(pairs.items())
    }


def sports_of(*videos):
    for video in videos:
        video.refresh_from_db()
    return [video.sport and video.sport.slug for video in videos]


def live(admin):
    return admin.get("/api/v1/facets/sport/").json()["live_version"]


def test_promotion_retags_the_library_and_rolls_back(taught, train, admin, upload, work, tmp_path):
    names = ("red circle", "green triangle", "HELLO")
    videos = [upload(write_video(tmp_path / f"{name}.mp4", shapes(name))) for name in names]
    work()
    admin.put(f"/api/v1/videos/{videos[1].pk}/sport/", {"sport": None}, JSON)
    run = train()
    assert (run["version"], run["accuracy"], len(run["standing"]["epochs"])) == (2, 1, 20)
    assert (live(admin), sports_of(*videos)) == (1, [None, None, None])

    comparison = admin.get(f"{VERSIONS}2/comparison/").json()
    assert (comparison["rival_accuracy"], comparison["is_worse"]) == (0, False)
    assert admin.get(f"{VERSIONS}2/changes/").json() == {
        "sampled": 2, "differences": [{"video": videos[0].pk, "before": [], "after": ["golf"]}],
    }  # fmt: skip

    admin.post(f"{VERSIONS}2/promote/", {}, JSON)
    work()
    assert sports_of(*videos) == ["golf", None, None]

    assert admin.post(f"{VERSIONS}roll-back/").json()["live_version"] == 1
    work()
    assert sports_of(*videos) == [None, None, None]


def test_a_worse_version_goes_live_only_on_demand(taught, train, admin, sport):
    train(promote=True)
    assert live(admin) == 2
    polo = sport.labels.get(slug="polo")
    Example.objects.filter(pk__in=taught["golf"], split="train").update(label=polo)

    assert train(promote=True)["accuracy"] == 0.5
    refusal = admin.post(f"{VERSIONS}3/promote/", {}, JSON)
    assert (live(admin), refusal.status_code) == (2, 409)
    assert "50.0%" in refusal.json()["detail"]
    assert "though it does worse" in admin.get("/facets/sport/versions/3/against/").text

    admin.post(f"{VERSIONS}3/promote/", {"even_if_worse": True}, JSON)
    assert live(admin) == 3


@pytest.mark.parametrize(("count", "left_out", "scored"), [(30, 2, 2), (6, 0, 0)])
def test_a_score_never_counts_a_copy_of_what_was_fitted(
    count, left_out, scored, sport, looks, train
):
    vectors = vectors_near(looks["red circle"], count)
    fitted = store_examples(sport, "golf", vectors, split="train", split_was_given=True)
    held = store_examples(sport, "golf", vectors[:2], split="held_out", split_was_given=True)

    run = Run.objects.get(pk=train()["id"])

    assert [row[0] for row in run.fitted] == fitted[left_out:]
    assert [row[0] for row in run.held_out] == held[:scored]


def test_the_report_and_the_queue_point_at_wrong_labels(taught, train, admin, sport, body_of):
    golf = Example.objects.filter(pk__in=taught["golf"])
    wrong = [golf.filter(split=split).first().pk for split in ("train", "held_out")]
    golf.filter(pk__in=wrong).update(label=sport.labels.get(slug="polo"))
    sport.labels.filter(slug="polo").update(name="=Polo <b>")
    train()

    report = admin.get(f"{VERSIONS}2/report/").json()
    doubted = admin.get("/api/v1/examples/?facet=sport&queue=mislabelled").json()["results"]
    sheet = list(csv.reader(body_of(admin.get(f"{VERSIONS}2/csv/")).decode().splitlines()))
    drawing = ElementTree.fromstring(body_of(admin.get(f"{VERSIONS}2/matrix/")))

    assert (report["labels"], report["confusion"]) == (["polo", "golf"], [[4, 1], [0, 3]])
    assert report["scores"][0] == {
        "label": "polo", "precision": 1, "recall": 0.8, "f1": pytest.approx(8 / 9), "support": 5,
    }  # fmt: skip
    assert {"truth": "polo", "predicted": "golf", "examples": wrong[1:]} in report["cells"]
    assert sorted(example["id"] for example in doubted) == sorted(wrong)
    assert sheet[1] == ["'=Polo <b>", "1.0000", "0.8000", "0.8889", "5", "4", "1"]
    assert "=Polo <b>" in drawing.itertext()


def test_examples_of_one_new_label_are_enough(admin, sport, looks, train):
    admin.post("/api/v1/labels/", {"facet": "sport", "name": "Zorblat"}, JSON)
    store_examples(sport, "zorblat", vectors_near(looks["red circle"], 3))

    assert train(promote=True)["accuracy"] is None

    model = load_model(sport.versions.get(number=live(admin)))
    scores = model.probabilities(np.array([looks["red circle"], looks["HELLO"]]), None)
    column = model.labels.index(str(sport.labels.get(slug="zorblat").pk))
    assert scores[0, column] > 0.9 > 0.1 > scores[1, column]


def test_a_download_gives_the_same_answers_with_numpy_alone(
    taught, train, admin, sport, looks, body_of
):
    store_examples(sport, None, vectors_near(looks["HELLO"], 3), answer="none")
    train()
    archive = zipfile.ZipFile(io.BytesIO(body_of(admin.get(f"{VERSIONS}2/download/"))))
    embeddings = np.array(list(looks.values()))
    manual = (Path(__file__).parents[3] / "docs/training.md").read_text()
    names = {"embeddings": embeddings, "path": io.BytesIO(archive.read("head.npz"))}

    exec(manual.partition("```python\n")[2].partition("```")[0], names)

    expected = load_model(sport.versions.get(number=2)).probabilities(embeddings, None)
    np.testing.assert_allclose(names["probabilities"], expected, atol=1e-4)
    columns = json.loads(archive.read("model.json"))["head"]["columns"]
    assert [columns[best] for best in expected.argmax(axis=1)[:2]] == ["golf", "polo"]


@pytest.mark.parametrize(
    ("examples", "wanted", "reason"),
    [
        (0, {}, "no labelled examples"),
        (9, {"recipe": "resnet50"}, "needs 2 labels with 5 or more examples"),
        (9, {"settings": {"epochs": 0}}, "Epochs: Ensure this value is greater"),
        (9, {"settings": {"flexibility": "nan"}}, "valid number"),
        (9, {"settings": {"speed": 1}}, 'no setting "speed"'),
        (9, {"facet": "replay"}, "found by rules, not trained"),
        (9, {"preset": "paper"}, "presets of quick are"),
    ],
)
def test_a_run_that_cant_work_is_refused(examples, wanted, reason, admin, sport, looks):
    store_examples(sport, "golf", vectors_near(looks["HELLO"], examples))

    response = admin.post("/api/v1/runs/", {"facet": "sport", **wanted}, JSON)

    assert (response.status_code, Run.objects.count()) == (400, 0)
    assert reason in response.json()["detail"]


def test_sureness():
    assert [chance_better(*each) for each in [(0, 0), (3, 3), (1, 0), (0, 4)]] == [
        0.5, 0.5, 0.75, 1 / 32,
    ]  # fmt: skip


def test_the_similarity_filter_leaves_out_only_training_examples(send_examples, train, admin):
    alike = [next(scene(1, 1)) for _ in range(12)]
    pictures = {f"train/golf/{n}.png": each + np.uint8(n) for n, each in enumerate(alike)}
    pictures |= {"train/golf/stray.png": next(scene(2, 1)), "val/golf/other.png": next(scene(3, 1))}
    send_examples(
        {name: cv2.imencode(".png", each)[1].tobytes() for name, each in pictures.items()}
    )
    Example.objects.update(family=F("pk"))

    filtered, _ = train(similarity_filter="within"), train()

    left_out = admin.get(f"/api/v1/runs/{filtered['id']}/left-out/").json()
    assert left_out == [Example.objects.get(name="stray.png").pk]
    assert [len(run.fitted) for run in Run.objects.order_by("pk")] == [12, 13]
    assert 'href="?against=3"' in admin.get("/facets/sport/versions/2/").text
