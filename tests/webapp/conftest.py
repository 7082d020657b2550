"""These tests run the real steps in this process. Those in tests/live use real workers."""

import pytest
from asgiref.sync import async_to_sync
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client

from tests.footage import shapes
from webapp.accounts.models import Role, User
from webapp.jobs.models import Queue
from webapp.jobs.runner import work_through
from webapp.library.models import Video
from webapp.search.moments import shared_index
from webapp.taxonomy.models import Facet


@pytest.fixture(autouse=True)
def _commit_hooks_run(db, monkeypatch):
    """Each test is one transaction that never commits, so run the hooks at once."""
    monkeypatch.setattr(transaction, "on_commit", lambda hook, **options: hook())


@pytest.fixture(autouse=True)
def _fresh_index():
    """Rolling back reuses ids, which a real database never does."""
    shared_index.cache_clear()


@pytest.fixture
def find(contributor):
    def search(query, client=contributor):
        response = client.get("/api/v1/search/", query)
        assert response.status_code == 200, response.content
        return response.json()

    return search


@pytest.fixture
def client_as():
    def signed_in(role, name=None):
        client = Client()
        if role:
            client.user = User.objects.get_or_create(username=name or role, role=role)[0]
            client.force_login(client.user)
        return client

    return signed_in


@pytest.fixture
def contributor(client_as):
    return client_as(Role.CONTRIBUTOR)


@pytest.fixture
def admin(client_as):
    return client_as(Role.ADMIN)


@pytest.fixture
def work():
    def until_idle():
        while sum(work_through(queue) for queue in Queue):
            pass

    return until_idle


@pytest.fixture
def upload(contributor):
    def post(path):
        with path.open("rb") as file:
            response = contributor.post("/api/v1/videos/", {"file": file})
        assert response.status_code == 201, response.content
        return Video.objects.get(pk=response.json()["id"])

    return post


@pytest.fixture
def video(upload, new_video, work):
    """Analysed, with two shots of a second each."""
    added = upload(new_video(1, 1))
    work()
    added.refresh_from_db()
    return added


@pytest.fixture
def body_of():
    async def read(response):
        return b"".join([block async for block in response])

    return async_to_sync(read)


@pytest.fixture
def sport():
    return Facet.objects.get(slug="sport")


@pytest.fixture
def send_examples(admin, work):
    """Imports files, given by path. Gives the counts, and the reasons by path."""

    def send(files, client=admin, **fields):
        sent = [SimpleUploadedFile("file", content) for content in files.values()]
        form = {"facet": "sport", "file": sent, "path": list(files), **fields}
        response = client.post("/api/v1/example-imports/", form)
        assert response.status_code == 202, response.content
        work()
        url = f"/api/v1/example-imports/{response.json()['id']}/"
        batch, problems = client.get(url).json(), client.get(f"{url}problems/").json()["results"]
        assert batch["state"] == "done"
        counts = {name: count for name, count in batch["counts"].items() if count}
        return counts, {problem["path"]: problem["reason"] for problem in problems}

    return send


@pytest.fixture(scope="session")
def looks(encoder):
    """The embeddings of three drawings, by name."""
    names = ("red circle", "green triangle", "HELLO")
    return dict(zip(names, encoder.pictures(list(shapes(*names, seconds=0.04))), strict=True))


@pytest.fixture
def send(contributor):
    """Calls the API, checks the status, and gives the answer."""

    def call(method, path, data=None, status=200, client=contributor):
        options = {} if method == "get" else {"content_type": "application/json"}
        response = getattr(client, method)(f"/api/v1/{path}", data, **options)
        assert response.status_code == status, response.content
        return response.json() if response.get("Content-Type") == "application/json" else response

    return call
