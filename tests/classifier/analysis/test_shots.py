from itertools import chain

import av
import numpy as np
import pytest

from benchmarks import reels
from benchmarks import shots as benchmark
from classifier.analysis.pipeline import analyse
from classifier.analysis.scan import scan_chunk
from classifier.analysis.shots.gradual import find_dissolves
from classifier.analysis.shots.signatures import Signer
from classifier.analysis.shots.track import Track
from classifier.media.probe import probe
from classifier.media.survey import Chunk
from tests.footage import real, scene, write_video


def shot(seed, frames=50):
    return list(scene(seed, frames, reels.SIZE))


def found_in(tmp_path, *parts, **options):
    return benchmark.sideline(write_video(tmp_path / "reel.mp4", chain(*parts), **options))


def test_cuts_are_found_on_their_frame(tmp_path):
    assert found_in(tmp_path, shot(1), shot(2, 6), shot(3)) == [2.0, 2.24]


def test_a_jump_on_one_backdrop_is_a_cut(tmp_path):
    rally = shot(1, 150)

    assert found_in(tmp_path, rally[:55], rally[100:]) == [2.2]


@pytest.mark.parametrize("frames", [8, 25, 45])
@pytest.mark.parametrize("kind", ["dissolve", "fade"])
def test_a_gradual_change_is_one_boundary(kind, frames, tmp_path):
    first, second = shot(1, 50 + frames), shot(2, 50 + frames)
    blend = reels.blend(first[50:], second[:frames], kind)

    found = found_in(tmp_path, first[:50], blend, second[frames:])

    assert found == pytest.approx([2 + frames / 50], abs=0.25)


@pytest.mark.parametrize("distract", [reels.add_flash, reels.add_fast_pan, reels.add_caption])
@pytest.mark.parametrize("seed", range(3))
def test_what_is_no_cut(distract, seed, tmp_path):
    pictures = shot(seed, 75)
    distract(pictures, np.random.default_rng(seed))

    assert found_in(tmp_path, pictures) == []


def test_repeated_frames_make_no_cuts(tmp_path):
    slow = (picture for picture in shot(1, 160)[::8] for _ in range(8))

    assert found_in(tmp_path, slow) == []


def test_a_long_black_stretch_is_a_shot(tmp_path):
    black = [np.zeros_like(shot(1, 1)[0])] * 50

    assert found_in(tmp_path, shot(1), black, shot(2)) == [2.0, 4.0]


@pytest.mark.parametrize("cut", [4.48, 4.52], ids=["join after the cut", "join before the cut"])
def test_chunks_find_what_one_pass_finds(new_video, encoder, cut):
    path = new_video(cut, 8.52 - cut, 1, 7.48)
    with path.open("rb") as file:
        whole = analyse(file, encoder)
        chunked = analyse(file, encoder, chunk_seconds=5, reopen=lambda: path.open("rb"))

    assert whole.stitched.cuts == pytest.approx([cut, 8.52, 9.52])
    assert chunked.chunks[1].start == pytest.approx(4.5, abs=0.01)
    assert chunked.stitched == whole.stitched


def test_a_failed_chunk_stops_the_one_beside_it(new_video, encoder):
    path, calls = new_video(60), iter(range(10**6))

    def fail_once(share):
        if next(calls) == 20:
            raise KeyboardInterrupt

    with path.open("rb") as file, pytest.raises(KeyboardInterrupt):
        analyse(file, encoder, progress=fail_once, reopen=lambda: path.open("rb"))

    assert next(calls) < 30 * 25


def test_two_seconds_of_something_new_get_a_moment(tmp_path, encoder):
    pictures = list(scene(1, 500))
    for index in range(280, 330):  # It slides in and out, so there is no cut.
        pictures[index][:, : min(index - 279, 330 - index, 8) * 20] = (220, 30, 30)

    with write_video(tmp_path / "long.mp4", pictures).open("rb") as file:
        scan = scan_chunk(file, probe(file), Chunk(0, 0, 20, None), 20, encoder)

    assert scan.findings.boundaries == []
    assert any(11.4 < moment.time < 13 for moment in scan.moments)
    assert len(scan.moments) < 8


def test_f1_on_reels_of_real_clips(tmp_path):
    counts = benchmark.count(reels.build_set(real(""), tmp_path, half=1, seeds=[0]))

    ours, theirs = (reels.f1(*counts["all", name]) for name in ("sideline", "adaptive_detector"))
    assert ours >= max(0.95, theirs)


def test_rounding_never_steps_past_the_last_frame():
    blank = Signer()(av.VideoFrame.from_ndarray(np.zeros((54, 96, 3), np.uint8)))
    for count in range(415, 430):
        track = Track()
        for index in range(count):
            track.add(round(117.6 + index / 10, 6), blank)
        assert find_dissolves(track, None, []) == []
