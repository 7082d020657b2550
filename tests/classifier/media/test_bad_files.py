import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from classifier.analysis.pipeline import analyse
from classifier.media.container import MediaError
from classifier.media.photos import read_photo
from classifier.media.probe import probe
from tests.footage import ffmpeg, numbered, write_video


def saved_as(format, mode="RGB", colour="red", **options):
    file = io.BytesIO()
    Image.new(mode, (64, 32), colour).save(file, format, **options)
    return file.getvalue()


def zipped():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("notes.txt", "half time")
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Match notes\nSecond half\n" * 50, "text"),
        (b"<!DOCTYPE html><title>Not found</title>", "web page"),
        (b"%PDF-1.7\n" + bytes(500), "PDF"),
        (zipped(), "ZIP"),
        (np.random.default_rng(0).bytes(50_000), "not a video in a format"),
        *((saved_as(format), "still picture") for format in ("JPEG", "PNG", "WEBP", "AVIF")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_video_names_the_cause(content, cause):
    with pytest.raises(MediaError, match=cause):
        probe(io.BytesIO(content))


@pytest.mark.parametrize("name", ["song.mp3", "song.m4a", "song.wav"])
def test_sound_alone_is_named(name, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", tmp_path / name)

    with (tmp_path / name).open("rb") as file, pytest.raises(MediaError, match="only sound"):
        probe(file)


@pytest.mark.parametrize("suffix", ["mp4", "m3u8", "ffconcat"])
@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
    ],
)
def test_a_playlist_is_refused_not_followed(playlist, suffix, new_video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    posing = tmp_path / f"match.{suffix}"
    posing.write_text(playlist.format(new_video(1).name))

    with posing.open("rb") as file, pytest.raises(MediaError, match="playlist"):
        probe(file)


def test_an_mp4_that_lost_its_index_says_so(new_video, tmp_path):
    ffmpeg("-i", new_video(2), "-c", "copy", tmp_path / "index-last.mp4")
    content = (tmp_path / "index-last.mp4").read_bytes()

    with pytest.raises(MediaError, match="cut short"):
        probe(io.BytesIO(content[: len(content) // 2]))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "flv"])
def test_a_truncated_file_is_analysed_as_far_as_it_goes(suffix, new_video, tmp_path, encoder):
    whole = tmp_path / f"whole.{suffix}"
    ffmpeg("-i", new_video(2, 10), "-c:v", "libx264", "-g", 25, "-movflags", "+faststart", whole)
    content = whole.read_bytes()

    assert analyse(io.BytesIO(content), encoder).stitched.warnings == []
    result = analyse(io.BytesIO(content[: len(content) // 2]), encoder, chunk_seconds=3).stitched

    assert 4 < result.duration < 7.5
    assert result.cuts == pytest.approx([2])
    assert len(result.warnings) == 1
    assert "cut short" in result.warnings[0]


@pytest.mark.parametrize("suffix", ["mp4", "ts", "mkv"])
def test_analysis_carries_on_past_damage(suffix, new_video, tmp_path, encoder):
    whole = tmp_path / f"whole.{suffix}"
    ffmpeg("-i", new_video(10, 2), "-c", "copy", whole)
    content = bytearray(whole.read_bytes())
    # In several places, since a transport stream can lose whole frames without a trace.
    for start in (len(content) * share // 100 for share in (20, 30, 40, 50)):
        content[start : start + 2000] = np.random.default_rng(start).bytes(2000)

    result = analyse(io.BytesIO(content), encoder).stitched

    assert result.duration == pytest.approx(12, abs=0.05)
    assert result.cuts[-1] == pytest.approx(10)
    assert "damaged at 00:0" in result.warnings[0]
    assert result.upsets_browsers


def test_one_frame_is_a_video(tmp_path, encoder):
    with write_video(tmp_path / "one.mp4", numbered(1)).open("rb") as file:
        analysis = analyse(file, encoder)

    assert analysis.stitched.shots == [(0, 0.04)]
    assert len(analysis.embeddings) == 1


def test_photos_come_out_upright_and_opaque():
    sideways = Image.Exif()
    sideways[0x0112] = 6

    assert read_photo(io.BytesIO(saved_as("JPEG", exif=sideways))).shape == (64, 32, 3)
    assert read_photo(io.BytesIO(saved_as("PNG", "RGBA", (0, 0, 0, 0)))).min() == 255
    assert read_photo(io.BytesIO(saved_as("PNG", "I;16", 32768)))[0, 0].tolist() == [128] * 3


def test_a_video_over_the_longest_length_is_refused_by_its_header(tmp_path):
    slow = ["-f", "lavfi", "-i", "color=s=32x32:r=1/3600:d=180000"]
    ffmpeg(*slow, tmp_path / "long.mkv")

    with (tmp_path / "long.mkv").open("rb") as file, pytest.raises(MediaError, match="48 hours"):
        probe(file)


def test_a_picture_over_the_most_pixels_is_refused_by_its_header():
    content = io.BytesIO()
    Image.new("1", (20_000, 13_000)).save(content, "PNG")

    with pytest.raises(MediaError, match="250 megapixels"):
        read_photo(io.BytesIO(content.getvalue()[:200]))
