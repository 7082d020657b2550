import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from classifier.backbones.batching import Batcher
from tests.stack import eventually


def test_what_arrives_during_a_run_is_joined_and_goes_back_to_its_thread():
    sizes, go_on = [], threading.Event()

    def double(batch):
        sizes.append(len(batch))
        go_on.wait(30)
        return batch * 2

    batcher, inputs = Batcher(double, most=8), [np.full(3, n) for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        first = pool.submit(batcher, inputs[0])
        eventually(lambda: sizes)
        later = [pool.submit(batcher, each) for each in inputs[1:]]
        eventually(lambda: len(batcher._waiting) == 5)
        go_on.set()

    assert sizes == [3, 6, 6, 3]
    assert [each.result().tolist() for each in (first, *later)] == [[2 * n] * 3 for n in range(6)]


def test_a_failure_reaches_its_caller_and_spares_the_next():
    batcher = Batcher(np.linalg.inv, most=8)

    with pytest.raises(np.linalg.LinAlgError):
        batcher(np.zeros((1, 1, 1)))
    assert batcher(np.full((1, 1, 1), 2.0)).item() == 0.5
