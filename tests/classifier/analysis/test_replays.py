import numpy as np
import pytest

from classifier.analysis.pipeline import analyse
from classifier.analysis.replays import find_replays
from tests.footage import scene, write_video
from tests.matches import with_replay


def shot(seed, seconds):
    return [np.roll(frame, 2 * n, axis=1) for n, frame in enumerate(scene(seed, 25 * seconds))]


def replays_in(frames, tmp_path, encoder):
    with write_video(tmp_path / "a.mp4", frames, crf=24).open("rb") as file:
        analysis = analyse(file, encoder, chunk_seconds=8)
    return find_replays(
        analysis.signals.bursts, analysis.signals.new_frames, analysis.stitched.cuts
    )


@pytest.mark.parametrize(("slowed", "wipes"), [(1, True), (3, True), (2, False)])
def test_a_replay_is_marked_as_a_suggestion(slowed, wipes, tmp_path, encoder):
    frames, edges = with_replay(shot(1, 6), shot(2, 6 // slowed), shot(3, 5), slowed, wipes)

    (replay,) = replays_in(frames, tmp_path, encoder)

    assert (replay.start, replay.end) == pytest.approx(np.divide(edges, 25), abs=0.25)
    assert (replay.suggested, replay.details) == (True, {"wipes": wipes, "slow_motion": slowed > 1})


def test_the_play_between_two_replays_is_not_one(tmp_path, encoder):
    first, (a, b) = with_replay(shot(1, 4), shot(2, 5), shot(3, 4))
    frames, (c, d) = with_replay(first, shot(4, 5), shot(5, 3))

    found = [
        edge for each in replays_in(frames, tmp_path, encoder) for edge in (each.start, each.end)
    ]

    assert found == pytest.approx(np.divide([a, b, c, d], 25), abs=0.25)


def test_fades_and_footage_at_half_the_rate_are_not_replays(tmp_path, encoder):
    fading = np.minimum(1, np.minimum(np.arange(100), np.arange(100)[::-1]) / 10)
    frames = [
        (frame * share).astype(np.uint8)
        for seed in range(4)
        for frame, share in zip(
            np.repeat(shot(seed, 2), 2, axis=0), fading.repeat(2)[::2], strict=True
        )
    ]

    assert replays_in(frames, tmp_path, encoder) == []
