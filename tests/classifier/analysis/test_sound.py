import numpy as np
import pytest
from scipy.io import wavfile

from classifier.analysis.curves import Curves
from classifier.analysis.pipeline import analyse
from classifier.analysis.sound.excitement import excitement_of
from classifier.analysis.sound.features import in_seconds
from classifier.analysis.sound.frames import frames_of
from classifier.analysis.sound.hits import SURE, find_hits
from classifier.analysis.sound.model import SoundModel
from classifier.media.listening import read_sound
from classifier.recipes.listeners import shipped
from tests.footage import ffmpeg, real, scene, write_video
from tests.matches import RATE, soundtrack, with_sound
from tests.rallies import RALLIES

HITS = [1.23, 2.5, 3.98, 7.51]


def sure_hits(sound):
    return [hit.time for hit in find_hits(sound) if hit.confidence >= SURE]


@pytest.fixture(scope="module")
def samples():
    return soundtrack(24, HITS, cheers=[(10, 14)], talk=[(15, 19)], shouts=[(20, 24)])


@pytest.fixture(scope="module")
def match(tmp_path_factory, samples):
    return with_sound(
        tmp_path_factory.mktemp("sound") / "a.mp4", scene(1, 14 * 25), samples[: 14 * RATE]
    )


@pytest.mark.parametrize("recipe", ["sound-svm", "sound-hmm"])
def test_the_shipped_models_label_each_second(recipe, samples):
    listener, sound = shipped(recipe), frames_of(samples)
    model = SoundModel(listener.labels, listener, {each: each for each in listener.labels}, "hit")

    spans = model.answer(sound, find_hits(sound), 0.6).spans

    def label_at(time):
        return [span.label for span in spans if span.start <= time < span.end]

    assert [*map(label_at, (11.5, 16.5, 21.5))] == [
        ["cheering"],
        ["calm_commentary"],
        ["excited_commentary"],
    ]
    assert [span.start for span in spans if span.label == "hit"] == pytest.approx(HITS, abs=0.05)


def test_excitement_is_not_loudness(samples):
    curve = excitement_of(in_seconds(frames_of(samples)))
    loud_talk = excitement_of(in_seconds(frames_of(soundtrack(4, talk=[(0, 4)]) * 4)))

    assert min(curve[11], curve[22]) > 0.6
    assert max(curve[5], curve[17], *loud_talk) < 0.35


@pytest.mark.parametrize("gain", [0.03, 1.8])
def test_the_volume_changes_nothing(samples, gain):
    usual, turned = frames_of(samples), frames_of(samples * gain)

    assert excitement_of(in_seconds(turned)) == pytest.approx(
        excitement_of(in_seconds(usual)), abs=0.02
    )
    assert sure_hits(turned) == sure_hits(usual)


SILENCE = ["-f", "lavfi", "-i", "anullsrc=d=14"]


@pytest.mark.parametrize(
    ("name", "options", "late"),
    [
        ("surround.mkv", ["-ac", 6, "-ar", 48000, "-c:a", "ac3"], 0),
        ("eight.mov", ["-ac", 8, "-c:a", "pcm_s24le"], 0),
        ("second-track.mp4", [*SILENCE, "-map", "0:v", "-map", "1:a", "-map", "0:a"], 0),
        ("broadcast.ts", ["-ar", 48000, "-c:a", "mp2"], 0),
        ("late.mkv", ["-af", "asetpts=PTS+0.5/TB", "-c:a", "flac"], 0.5),
    ],
)
def test_any_layout_is_heard_in_step_across_chunks(name, options, late, match, tmp_path, encoder):
    ffmpeg("-i", match, *options, "-c:v", "copy", tmp_path / name)

    with (tmp_path / name).open("rb") as file:
        analysis = analyse(file, encoder, chunk_seconds=4)

    assert len(analysis.chunks) > 2
    assert sure_hits(analysis.signals.sound) == pytest.approx(np.add(HITS, late), abs=0.05)
    excitement = Curves.of(analysis.signals, analysis.stitched.duration).excitement
    assert (len(excitement), excitement[5] < 0.35, excitement[12] > 0.6) == (14, True, True)


@pytest.mark.parametrize("has_track", [False, True])
def test_silence_is_not_exciting(has_track, tmp_path, encoder):
    path, frames = tmp_path / "a.mp4", scene(2, 60)
    with_sound(path, frames, np.zeros(3 * RATE, "f4")) if has_track else write_video(path, frames)

    with path.open("rb") as file:
        analysis = analyse(file, encoder)

    assert Curves.of(analysis.signals, analysis.stitched.duration).excitement == [0, 0, 0]
    assert find_hits(analysis.signals.sound) == []


def test_a_span_of_a_sound_file_starts_where_it_is_asked_to(samples, tmp_path):
    wavfile.write(tmp_path / "a.wav", RATE, samples)

    with (tmp_path / "a.wav").open("rb") as file:
        assert read_sound(file, RATE, 2, 3) == pytest.approx(samples[2 * RATE : 3 * RATE], abs=1e-4)


def test_the_strokes_of_real_rallies_are_heard():
    right = given = 0
    for name, (strokes, _) in RALLIES.items():
        with real(f"clips/tennis_broadcast/{name}.mp4").open("rb") as file:
            hits = sure_hits(frames_of(read_sound(file, RATE)))
        right += sum(any(abs(hit - stroke) <= 0.05 for hit in hits) for stroke in strokes)
        given += len(hits)

    assert right >= 27
    assert given - right <= 5
