import socket

import numpy as np
import pytest
from tusclient.client import TusClient

from tests.stack import eventually

TUS = {"Tus-Resumable": "1.0.0"}
MB = 1024**2


def start_request(stack, line, headers):
    connection = socket.create_connection(("127.0.0.1", stack.port), timeout=20)
    fields = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    connection.sendall(f"{line} HTTP/1.1\r\nHost: 127.0.0.1\r\n{fields}\r\n".encode())
    return connection


def test_a_public_tus_client_resumes_across_a_restart(stack, api, new_video):
    path = new_video(4, 4)
    client = TusClient(f"{stack.url}/api/v1/uploads/", {"Authorization": f"Bearer {stack.token}"})
    first = client.uploader(str(path), chunk_size=10_000, metadata={"filename": "réunion.mp4"})
    first.upload(stop_at=20_000)
    stack.children("uvicorn")[0].kill()
    eventually(stack.is_healthy)

    second = client.uploader(str(path), url=first.url, chunk_size=10_000)
    assert second.offset == 20_000
    second.upload()

    video = api.finished(api.head(first.url, headers=TUS).headers["Sideline-Video"])
    assert (video["status"], video["filename"]) == ("ready", "réunion.mp4")
    assert api.get(video["original_url"]).content == path.read_bytes()


def test_a_dropped_connection_keeps_what_arrived(stack, api):
    content = np.random.default_rng(0).bytes(20 * MB)
    created = api.post("/api/v1/uploads/", headers=TUS | {"Upload-Length": str(len(content))})
    url = created.headers["Location"]
    headers = TUS | {"Content-Type": "application/offset+octet-stream", "Upload-Offset": "0"}

    def offset():
        return int(api.head(url, headers=TUS).headers["Upload-Offset"])

    whole = {"Authorization": f"Bearer {stack.token}", "Content-Length": len(content)}
    with start_request(stack, f"PATCH {url}", headers | whole) as connection:
        connection.sendall(content[: 10 * MB])
        eventually(lambda: offset() == 10 * MB)
    rest = api.patch(
        url, content=content[10 * MB :], headers=headers | {"Upload-Offset": str(10 * MB)}
    )

    again = api.post("/api/v1/videos/", files={"file": ("copy.mp4", content)})
    assert (again.status_code, str(again.json()["id"])) == (200, rest.headers["Sideline-Video"])


@pytest.mark.parametrize(("path", "status"), [("/api/v1/videos/", b"401"), ("/sign-in/", b"400")])
def test_a_strangers_large_body_is_refused_unread(path, status, stack):
    headers = {
        "Content-Length": 10**10,
        "Content-Type": "multipart/form-data; boundary=x",
        "Cookie": f"sideline_csrf={'a' * 32}",
    }
    with start_request(stack, f"POST {path}", headers) as connection:
        assert connection.recv(12).endswith(status)


def test_memory_stays_flat_for_a_large_file(stack, api, new_video):
    path = new_video(1)
    with path.open("ab") as file:  # A `free` box: players skip it.
        file.write((400 * MB).to_bytes(4) + b"free")
        file.truncate(file.tell() + 400 * MB - 8)
    (server,) = stack.children("uvicorn")
    before = server.memory_info().rss

    video = api.finished(api.upload(path))
    peak = size = 0
    with api.stream("GET", video["stream_url"]) as response:
        for block in response.iter_bytes(8 * MB):
            size, peak = size + len(block), max(peak, server.memory_info().rss)

    assert size == path.stat().st_size
    assert peak - before < 100 * MB
    path.unlink()
