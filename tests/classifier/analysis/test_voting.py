from itertools import pairwise

import numpy as np
import pytest

from benchmarks.sports import verdicts
from classifier.analysis.glance import glance
from classifier.analysis.voting import judge
from classifier.media.probe import probe
from classifier.recipes.descriptions import Descriptions, build_head
from classifier.recipes.head import NEUTRAL, OTHER, Head
from classifier.recipes.model import Model
from tests.footage import ffmpeg, real

HEAD = Head(("tennis", "golf"), 8 * np.eye(4), np.zeros(4), np.array([0, 1, OTHER, NEUTRAL]))
LOOKS = dict(zip("tg_.", np.eye(4), strict=True)) | {"?": np.array([0.5, 0.45, 0.45, 0])}


def judged(embeddings, spans, cuts):
    return judge(HEAD.labels, Model(HEAD).probabilities(embeddings, None), spans, cuts)


def verdict_on(story):
    """A letter is a 2 s moment: tennis, golf, _ no sport, . neutral, ? unclear. | is a cut."""
    letters = story.replace("|", "")
    cuts = 2.0 * np.cumsum([len(shot) for shot in story.split("|")])
    spans = list(pairwise(2.0 * np.arange(len(letters) + 1)))
    return judged(np.array([LOOKS[letter] for letter in letters]), spans, list(cuts))


def spans_of(verdict):
    return [(span.label, span.start, span.end) for span in verdict.spans]


def test_one_odd_moment_does_not_flicker():
    assert spans_of(verdict_on("tttgttt")) == [("tennis", 0, 14)]


def test_a_compilation_gets_a_span_for_each_sport_and_the_longest_wins():
    verdict = verdict_on("tt|gggg|t")

    assert verdict.label == "golf"
    assert spans_of(verdict) == [("tennis", 0, 4), ("golf", 4, 12), ("tennis", 12, 14)]


def test_the_vote_is_weighted_by_duration():
    embeddings = np.array([LOOKS[letter] for letter in "tttg"])
    spans = [(0, 1), (1, 2), (2, 3), (3, 9)]

    assert judged(embeddings, spans, [1, 2, 3]).label == "golf"


def test_studio_talk_does_not_vote_and_is_not_labelled():
    verdict = verdict_on("." * 60 + "|ttt|.|tt|" + "." * 30)

    assert verdict.label == "tennis"
    assert spans_of(verdict) == [("tennis", 120, 132)]


@pytest.mark.parametrize("story", ["______", "......", "_____|t|____", "." * 30 + "|t", "????"])
def test_no_sport_and_doubt_give_no_answer(story):
    assert verdict_on(story).label is None


def test_doubt_comes_with_a_suggestion():
    assert (verdict_on("????").suggestion, verdict_on("____").suggestion) == ("tennis", None)


def test_there_are_fifty_four_sports_at_least():
    assert len(Descriptions.of_sports().labels) >= 54


def test_real_clips_get_their_sport():
    found = verdicts(sorted(real("clips/sports").glob("*/*.mp4"))[::4])
    answers = [(path.parent.name, final.label) for path, _, final in found]

    assert [answer for answer in answers if answer[1] not in (answer[0], None)] == []
    assert sum(truth == label for truth, label in answers) >= len(answers) - 1


def test_real_home_videos_get_no_sport():
    found = verdicts(sorted(real("clips/not_sport").glob("*.mp4"))[::4])

    assert [final.label for _, _, final in found] == [None] * 6


def test_a_glance_looks_past_an_only_keyframe_that_is_black(encoder, tmp_path):
    looped = ["-stream_loop", 5, "-i", real("clips/tennis_broadcast/virtad_tennis.mp4"), "-t", 32]
    one_keyframe = ["-g", 9999, "-sc_threshold", 0, "-preset", "ultrafast"]
    ffmpeg(*looped, "-vf", "scale=480:270,fade=in:d=1", *one_keyframe, path := tmp_path / "a.mp4")
    model = Model(build_head(Descriptions.of_sports(), encoder))

    with path.open("rb") as file:
        assert glance(file, probe(file), encoder, model).verdict.label == "tennis"
