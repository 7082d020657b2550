import pytest
from hypothesis import given
from hypothesis import strategies as st

from webapp.common.serving import requested_range


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("bytes=0-9", range(10)),
        ("bytes=90-", range(90, 100)),
        ("bytes=-5", range(95, 100)),
        ("bytes=-500", range(100)),
        ("bytes=50-500", range(50, 100)),
        ("bytes=100-", range(0)),
        ("bytes=-0", range(0)),
        ("bytes=9-1", None),
        ("bytes=0-1,5-6", None),
        ("frames=0-1", None),
        ("", None),
    ],
)
def test_ranges(header, expected):
    assert requested_range(header, 100) == expected


@given(st.from_regex(r"bytes=\d{0,25}-\d{0,25}", fullmatch=True), st.integers(1, 10**12))
def test_a_range_never_leaves_the_file(header, size):
    part = requested_range(header, size)

    assert not part or 0 <= part.start < part.stop <= size


def test_the_stream_honours_range_and_validators(contributor, video, body_of):
    url = f"/api/v1/videos/{video.pk}/stream/"
    whole = contributor.get(url, headers={"Accept": "video/*"})
    part = contributor.get(url, headers={"Range": "bytes=10-19", "If-Range": whole["ETag"]})

    assert (part.status_code, part["Content-Range"]) == (206, f"bytes 10-19/{video.size}")
    assert body_of(part) == body_of(whole)[10:20]
    assert contributor.get(url, headers={"Range": f"bytes={video.size}-"}).status_code == 416
    assert contributor.get(url, headers={"Range": "bytes=1-", "If-Range": '"x"'}).status_code == 200
    assert contributor.get(url, headers={"If-None-Match": whole["ETag"]}).status_code == 304
