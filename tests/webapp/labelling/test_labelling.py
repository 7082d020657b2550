import numpy as np
import pytest

from tests.footage import shapes, write_video
from tests.photos import store_examples, vectors_near
from webapp.accounts.models import Role
from webapp.labelling.models import Example
from webapp.library.models import Collection
from webapp.taxonomy.models import Label

JSON = "application/json"


@pytest.fixture
def circle(looks):
    return looks["red circle"]


def queue(client, name="uncertain", **query):
    page = client.get("/api/v1/examples/", {"facet": "sport", "queue": name, **query}).json()
    return [example["id"] for example in page["results"]]


def answer(client, pk, label, **more):
    change = {"id": pk, "answer": "labelled", "label": label} | more
    return client.post("/api/v1/examples/answers/", {"facet": "sport", "changes": [change]}, JSON)


def splits():
    return dict(Example.objects.values_list("pk", "split"))


def test_a_fifth_is_held_out_and_more_examples_move_none(sport, circle):
    store_examples(sport, "golf", vectors_near(circle, 4))
    assert set(splits().values()) == {"train"}
    for count in (1, 12, 33):
        before = splits()
        store_examples(sport, "golf", vectors_near(circle, count))
        assert before.items() <= splits().items()
    assert list(splits().values()).count("held_out") == 10


def test_near_duplicates_stay_on_one_side(sport, circle, contributor):
    originals = vectors_near(circle, 20)
    first = store_examples(sport, "golf", originals)
    copies = [vectors_near(each, 1, spread=0.003)[0] for each in originals]
    second = store_examples(sport, "golf", copies)

    sides = splits()
    assert [sides[pk] for pk in first] == [sides[pk] for pk in second]
    assert "held_out" in sides.values()
    assert queue(contributor, "duplicates")[:4] == [first[0], second[0], first[1], second[1]]


def test_the_least_certain_come_first_and_answers_dont_shift_the_pages(sport, circle, contributor):
    ids = store_examples(sport, None, vectors_near(circle, 6, spread=0.05))
    by_certainty = list(Example.objects.order_by("certainty", "pk").values_list("pk", flat=True))
    first = queue(contributor, limit=3)
    answer(contributor, first[0], "golf")

    assert first + queue(contributor, limit=3, after=first[-1]) == by_certainty != ids


def test_two_people_get_different_examples_and_never_overwrite_each_other(
    sport, circle, contributor, client_as
):
    other = client_as(Role.CONTRIBUTOR, "other")
    store_examples(sport, None, vectors_near(circle, 4))
    mine = queue(contributor, limit=2)
    contributor.post("/api/v1/examples/hold/", {"facet": "sport", "ids": mine}, JSON)
    assert len({*mine, *queue(other)}) == len(queue(other)) + 2 == 4

    answer(other, mine[0], "polo", revision=0)
    late = answer(contributor, mine[0], "golf", revision=0).json()

    assert late["clashes"] == [mine[0]]
    assert (late["results"][0]["label"], late["results"][0]["answered_by"]) == ("polo", "other")


def test_examples_are_found_by_words(sport, looks, contributor):
    ids = store_examples(sport, None, np.array(list(looks.values())))

    assert queue(contributor, "search", q="a green triangle")[0] == ids[1]
    assert queue(contributor, "search", q="a red circle")[0] == ids[0]


def test_frames_of_a_restricted_video_are_as_private_as_it(video, admin, contributor, work):
    wanted = {"facet": "sport", "video": video.pk, "label": "golf", "start": 0}
    admin.post("/api/v1/examples/", wanted, JSON)
    work()
    (pk,) = queue(contributor, "labelled")
    video.collection = Collection.objects.create(name="Rights", restricted=True)
    video.save()

    assert (queue(contributor, "labelled"), queue(contributor, ids=pk)) == ([], [])
    assert contributor.get(f"/api/v1/examples/{pk}/pictures/0/").status_code == 404
    assert answer(contributor, pk, "polo").status_code == 400
    assert admin.get(f"/api/v1/examples/{pk}/pictures/0/").status_code == 200


def test_the_data_set_page_says_which_labels_need_more(sport, circle, admin):
    store_examples(sport, "golf", vectors_near(circle, 30))
    store_examples(sport, "polo", vectors_near(circle, 3))

    shares = admin.get("/api/v1/facets/sport/distribution/").json()["labels"]

    assert [tuple(share.values()) for share in shares[:2]] == [
        ("golf", 30, 6, 0),
        ("polo", 3, 0, 17),
    ]
    assert admin.get("/facets/sport/").text.count("Needs 17 more") == 1


def test_labels_are_made_renamed_merged_and_retired(admin, upload, work, circle, find, tmp_path):
    video = upload(write_video(tmp_path / "a.mp4", shapes("red circle")))
    facet = admin.post("/api/v1/facets/", {"name": "Shape"}, JSON).json()

    def add(name, *descriptions):
        wanted = {"facet": facet["slug"], "name": name, "descriptions": descriptions}
        return Label.objects.get(pk=admin.post("/api/v1/labels/", wanted, JSON).json()["id"])

    def shown():
        work()
        return [event.label.name for event in video.events.filter(facet__slug="shape")]

    disc, round_thing, _ = add("Disc", "a red circle"), add("Wheel"), add("Triangle")
    store_examples(disc.facet, "disc", vectors_near(circle, 3))
    assert shown() == []
    admin.post("/api/v1/facets/shape/versions/1/promote/", {}, JSON)
    assert shown() == ["Disc"]

    admin.patch(f"/api/v1/labels/{disc.pk}/", {"name": "Zorblat"}, JSON)
    assert shown() == ["Zorblat"]
    assert [hit["video"] for hit in find({"q": "zorblat"})["results"]] == [video.pk]

    admin.post(f"/api/v1/labels/{disc.pk}/merge/", {"into": round_thing.pk}, JSON)
    assert (shown(), round_thing.examples.count()) == (["Wheel"], 3)

    admin.patch(f"/api/v1/labels/{round_thing.pk}/", {"retired": True}, JSON)
    assert (shown(), round_thing.examples.count()) == (["Triangle"], 3)

    admin.post("/api/v1/facets/shape/versions/withdraw/")
    assert shown() == []
    assert admin.delete("/api/v1/facets/shape/").status_code == 409


@pytest.mark.parametrize("name", ["tennis", "Table-Tennis", "!!"])
def test_a_label_needs_a_name_of_its_own(name, admin):
    response = admin.post("/api/v1/labels/", {"facet": "sport", "name": name}, JSON)

    assert response.status_code in (400, 409)
    assert "name" in response.json()["detail"]


def test_frames_from_one_camera_are_not_all_one_family(sport, circle):
    alike = vectors_near(circle, 40, spread=0.007)
    store_examples(sport, "golf", [*alike, alike[0]])

    assert Example.objects.values("family").distinct().count() == 40
