import itertools
import re

import pytest
from hypothesis import settings

from tests import services
from tests.footage import scene, write_video
from tests.stack import Stack

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
_seeds = itertools.count(100, 100)


@pytest.fixture(scope="session")
def encoder():
    from classifier.backbones.encoder import shared_encoder

    return shared_encoder()


@pytest.fixture
def new_video(tmp_path):
    """Writes a video that no other test has, with shots of these lengths in seconds."""

    def write(*shots, name="clip.mp4", rate=25):
        seed = next(_seeds)
        frames = (scene(seed + n, round(seconds * rate)) for n, seconds in enumerate(shots))
        return write_video(tmp_path / name, itertools.chain.from_iterable(frames), rate=rate)

    return write


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    running = Stack(tmp_path_factory.mktemp("stack"))
    running.token = running.add_user("admin", "admin")
    try:
        yield running.start()
    finally:
        running.stop()
    # Some tests kill Redis, which Celery reports.
    errors = re.findall(r"ERROR (?!celery).*", running.log.read_text())
    assert errors == []


@pytest.fixture
def api(stack):
    with stack.client(stack.token) as client:
        yield client


@pytest.fixture(scope="session")
def new_database():
    with services.postgres() as make:
        yield make
