import numpy as np
import pytest

from classifier.analysis.curves import Curves
from classifier.analysis.following import PLAYERS
from classifier.analysis.pipeline import analyse
from classifier.analysis.sound.hits import find_hits
from classifier.analysis.tennis.court import CourtFinder
from classifier.analysis.tennis.rallies import find_rallies
from classifier.analysis.tennis.tracking import RATE
from classifier.media.samples import sample_file
from tests.footage import real
from tests.matches import POINTS, place_at, tennis_match
from tests.rallies import RALLIES

PLAYED = ("baseline_rally", "ace", "fault", "net_approach", "fault", "ace")


def played(path, encoder, expected="tennis"):
    with path.open("rb") as file:
        analysis = analyse(file, encoder, expected_sport=lambda info: expected)
        # Without a file, a second decoding would fail.
        tracks = analysis.follow(PLAYERS, None if expected else file)
    excitement = Curves.of(analysis.signals, analysis.stitched.duration).excitement
    return tracks, find_hits(analysis.signals.sound), excitement


@pytest.fixture(scope="module", params=["tennis", None], ids=["in one pass", "decoded again"])
def built(request, tmp_path_factory, encoder):
    path = tmp_path_factory.mktemp("tennis") / "match.mp4"
    return tennis_match(path, *PLAYED), *played(path, encoder, request.param)


def test_both_players_are_followed_and_the_ball_kid_is_not(built):
    starts, tracks, _, _ = built

    assert [track.start for track in tracks] == pytest.approx(starts[:-1], abs=0.1)
    for track, name in zip(tracks, PLAYED, strict=True):
        for places, path in zip(track.places, POINTS[name][1:3], strict=True):
            truth = [place_at(path, (n + 0.5) / RATE) for n in range(len(places))]
            errors = np.linalg.norm(np.subtract(places, truth), axis=1)
            assert errors.max() < 1.8  # At the far end, a metre is three pixels.


def test_rallies_and_events_of_a_built_match(built):
    starts, *evidence = built

    found = [
        (np.searchsorted(starts, each.start, "right") - 1, each.label, each.suggested, each.details)
        for each in find_rallies(*evidence)
    ]

    six, four, one = ({"strokes": n, "seconds": s} for n, s in ((6, 6.5), (4, 3.7), (1, 0)))
    assert found == [
        (0, "rally", False, six),
        (0, "baseline_rally", False, six),
        (1, "rally", True, one),
        (1, "ace", True, {"serve": 1}),
        (3, "rally", False, four),
        (3, "net_approach", True, four),
        (5, "rally", True, one),
        (5, "ace", True, {"serve": 2}),
    ]


def test_nothing_is_reported_without_its_evidence(built):
    starts, tracks, hits, excitement = built

    assert list(find_rallies([], hits, excitement)) == []
    assert list(find_rallies(tracks, [], excitement)) == []
    assert "ace" not in {each.label for each in find_rallies(tracks, hits, [0] * len(excitement))}
    assert list(find_rallies(tracks, hits, excitement, replays=[(0, starts[-1])])) == []


@pytest.mark.parametrize("name", ["antoineedy_tennis", "artlabs_video_input6", "virtad_tennis"])
def test_a_real_rally_is_one_rally(name, encoder):
    strokes, event = RALLIES[name]

    rally, *events = find_rallies(*played(real(f"clips/tennis_broadcast/{name}.mp4"), encoder))

    assert rally.details["strokes"] == pytest.approx(len(strokes), abs=1)
    assert {each.label for each in events} <= {event}


def test_the_court_is_fitted_on_every_surface_and_not_to_badminton():
    def fits(path):
        with path.open("rb") as file:
            return any(CourtFinder().find(each) is not None for each in sample_file(file).pictures)

    assert all(map(fits, real("actions/tennis").glob("*/*.mp4")))
    assert not any(map(fits, real("clips/badminton_rallies").glob("*.mp4")))
