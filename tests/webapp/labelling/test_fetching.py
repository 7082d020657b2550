"""Names are resolved by a stub, and the only server is this file's own, on loopback."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from classifier.errors import ExplainedError
from tests.photos import photo
from webapp.labelling import fetching
from webapp.labelling.models import Example


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        elsewhere = {
            "/away": f"http://inside.test:{self.server.server_port}/secret",
            "/loop": "/loop",
        }
        self.send_response(302 if self.path in elsewhere else 404 if self.path == "/gone" else 200)
        self.send_header("Location", elsewhere.get(self.path, ""))
        self.end_headers()
        with suppress(OSError):
            for _ in range(100 if self.path == "/slow" else 0):
                self.wfile.write(b".")
                time.sleep(0.05)
            self.wfile.write(photo())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, settings):
    """pictures.test is allowed. inside.test has this server's address too, and one that isn't."""
    names = {"pictures.test": ["127.0.0.1"], "inside.test": ["127.0.0.1", "::1"]}
    monkeypatch.setattr(fetching, "resolve", names.__getitem__)
    settings.URL_NETWORKS = ["127.0.0.1/32"]
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.url = [], f"http://pictures.test:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def test_a_list_of_links_takes_its_label_from_its_name(server, send_examples):
    text = f"Golf pictures\r\n\r\n{server.url}/a.jpg?w=1\r\n{server.url}/gone\r\n".encode("utf-16")

    counts, reasons = send_examples({"urls_golf.txt": text})

    assert counts == {"added": 1, "rejected": 1}
    assert reasons == {f"{server.url}/gone": "This link's server answered with error 404."}
    assert list(Example.objects.values_list("name", "label__slug")) == [("a.jpg", "golf")]


def test_a_private_address_is_refused_by_default(server, settings):
    settings.URL_NETWORKS = []
    with pytest.raises(ExplainedError, match="private address"):
        fetching.fetch(f"{server.url}/a.jpg")
    assert server.asked == []


def test_a_redirect_is_checked_too(server):
    with pytest.raises(ExplainedError, match="private address"):
        fetching.fetch(f"{server.url}/away")
    assert server.asked == ["/away"]


@pytest.mark.parametrize(
    ("path", "reason"), [("/loop", "redirects over"), ("/slow", "took over"), ("/a", "is over")]
)
def test_limits(path, reason, server, monkeypatch):
    monkeypatch.setattr(fetching, "MOST_SECONDS", 1 if path == "/slow" else 30)
    monkeypatch.setattr(fetching, "MOST_BYTES", 1000)
    with pytest.raises(ExplainedError, match=reason):
        fetching.fetch(server.url + path)


def test_which_addresses_are_private():
    """This only sorts text. Nothing is connected to."""
    private = [
        "127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.1", "100.64.0.1",
        "0.0.0.0", "224.0.0.1", "::1", "fe80::1", "fd00::1", "::ffff:10.0.0.1",
        "64:ff9b::a00:1", "2002:a00:1::",
    ]  # fmt: skip
    assert [address for address in private if fetching.is_allowed(address)] == []
    assert all(map(fetching.is_allowed, ["93.184.215.14", "2606:2800::1"]))
