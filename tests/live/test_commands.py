import json
import shutil
from unittest.mock import ANY

import pytest

from tests.footage import real, shapes, write_video
from tests.stack import PASSWORD, Stack


@pytest.fixture
def sideline(tmp_path):
    """Runs the command on an empty data folder, with no server."""
    return Stack(tmp_path).run


def lines_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_analyse_reports_each_file_and_stores_nothing(sideline, new_video, tmp_path):
    good = new_video(1, 2, name="финал 決勝: 100% 'a'.mp4").name
    (tmp_path / "notes.mp4").write_text("half time")

    result = sideline("analyse", "notes.mp4", "missing.mp4", ".", good, "--json", check=False)

    text, missing, folder, video = lines_of(result)
    assert result.returncode == 1
    assert text == {"file": "notes.mp4", "error": "This file is text, not a video."}
    assert "No such file" in missing["error"]
    assert "directory" in folder["error"]
    assert 0 <= video.pop("confidence") <= 1
    assert video == {
        "file": good,
        "duration": 3,
        "width": 320,
        "height": 180,
        "sport": None,
        "shots": [{"start": 0, "end": 1}, {"start": 1, "end": 3}],
        "events": [],
        "excitement": [0, 0, 0],
        "stroke_rates": [],
        "tracks": [],
    }
    assert list((tmp_path / "home/media").iterdir()) == []


@pytest.mark.parametrize("email", [[], ["--email", "admin@example.org"]])
def test_createsuperuser_and_token(email, sideline):
    assert "no active user" in sideline("token", "boss", check=False).stderr

    options = ["--noinput", "--username", "boss", *email]
    sideline("createsuperuser", *options, DJANGO_SUPERUSER_PASSWORD=PASSWORD)

    assert sideline("token", "boss").stdout.startswith("sl_")
    assert sideline("shell", "-v0", "-c", "print(User.objects.get().role)").stdout == "admin\n"


def test_evaluate_on_the_papers_sports(sideline, tmp_path):
    for folder in real("photos/sports14/val").iterdir():
        (tmp_path / "val" / folder.name).mkdir(parents=True)
        for photo in sorted(folder.iterdir())[::10]:
            shutil.copy(photo, tmp_path / "val" / folder.name)

    (result,) = lines_of(sideline("evaluate", "val", "--facet=sport", "--json"))

    assert result["accuracy"] >= 0.94
    assert result["labels"] == sorted(path.name for path in real("photos/sports14/val").iterdir())
    assert [sum(row) for row in result["confusion"]] == [4] * 14


def test_evaluate_takes_folders_as_people_keep_them(sideline, tmp_path):
    for name in ("Table Tennis", "BADMINTON", "__MACOSX", ".git"):
        (tmp_path / "set" / name).mkdir(parents=True)
        (tmp_path / "set" / name / ".DS_Store").write_bytes(b"\0")
    photo = min(real("photos/sports14/train/table_tennis").iterdir())
    shutil.copyfile(photo, tmp_path / "set/Table Tennis/photo.ashx")
    shutil.copyfile(real("clips/badminton_rallies/35.mp4"), tmp_path / "set/BADMINTON/clip.mp4")
    (tmp_path / "set/BADMINTON/empty.jpg").touch()

    result = sideline("evaluate", "set", "--facet", "sport", "--json", check=False)

    bad, score = lines_of(result)
    assert (result.returncode, bad["error"]) == (1, "This file is empty.")
    assert (score["labels"], score["confusion"]) == (
        ["badminton", "table_tennis"],
        [[1, 0], [0, 1]],
    )
    (tmp_path / "set/BADMINTON").rename(tmp_path / "set/quidditch")
    assert '"quidditch"' in sideline("evaluate", "set", "--facet", "sport", check=False).stderr
    assert (
        "no version 7"
        in sideline("evaluate", "set", "--facet=sport", "--model=7", check=False).stderr
    )


def test_import_and_search_need_no_server(sideline, tmp_path):
    (tmp_path / "tapes").mkdir()
    write_video(tmp_path / "tapes/a.mp4", shapes("green triangle", "red circle"))
    (tmp_path / "tapes/a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nZidane\n")
    (tmp_path / "tapes/bad.mp4").write_text("notes")

    first = sideline("import", "tapes", "--wait", "--json", check=False)

    added = {"file": "tapes/a.mp4", "id": 1}
    assert lines_of(first) == [added, {"file": "tapes/bad.mp4", "error": ANY}]
    assert (first.returncode, "2 new files" in first.stderr) == (1, True)
    assert lines_of(sideline("import", "tapes/a.mp4", "--json")) == [added]
    (hit,) = lines_of(sideline("search", "a red circle", "--limit", 1, "--json"))
    assert [hit[key] for key in ("video", "filename", "start", "end")] == [1, "a.mp4", 4, 8]
    assert lines_of(sideline("search", "zidane", "--json"))[0]["start"] == 1
