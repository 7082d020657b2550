import numpy as np
import pytest

from classifier.arrays import unit_length
from classifier.search.index import Block, VectorIndex
from classifier.search.spans import find_peaks

VECTORS = unit_length(np.random.default_rng(0).normal(size=(6, 64)))


def block(number):
    moments = [(number * 3 + n, n, n + 1) for n in range(3)]
    return Block(number, 7, 0, moments, VECTORS[number * 3 : number * 3 + 3])


def opened(folder):
    index = VectorIndex(folder, 64)
    index.refresh()
    return index


def test_another_process_sees_what_was_added(tmp_path):
    writer, reader = opened(tmp_path), opened(tmp_path)
    writer.append([block(0), Block(9, 7, 0, [], VECTORS[:0]), block(1)])

    assert reader.refresh()
    assert reader.scores(VECTORS[4]) == pytest.approx(VECTORS @ VECTORS[4], abs=0.01)
    assert not reader.refresh()


@pytest.mark.parametrize("name", ["blocks", "rows", "vectors"])
@pytest.mark.parametrize(
    "harm", [lambda b: b[:-5], lambda b: b[:9] + b"junk" + b[13:], lambda b: b""]
)
def test_a_damaged_index_empties_itself(name, harm, tmp_path):
    opened(tmp_path).append([block(0), block(1)])
    (tmp_path / name).write_bytes(harm((tmp_path / name).read_bytes()))

    assert len(opened(tmp_path).blocks) == 0


def test_neighbours_merge_and_far_hits_stay_apart():
    scores = np.array([0.0, 0.11, 0.12, 0.09, 0.0, 0.0, 0.1, 0.0])
    starts = 2.0 * np.arange(8)

    peaks = find_peaks(scores, starts, starts + 2, least=0.08, same_span=0.015, most=5)

    assert [(peak.row, peak.start, peak.end) for peak in peaks] == [(2, 2, 6), (6, 12, 14)]
