import json
import time
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.stack import eventually
from webapp.jobs.live import NO_LONGER_ALLOWED
from webapp.server.routing import sockets


def listen(stack, path, token, origin=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    url = f"ws://127.0.0.1:{stack.port}{path}"
    return connect(url, additional_headers=headers, origin=origin, proxy=None)


def until(socket, wanted, seconds=60):
    """The messages up to the first that is wanted."""
    deadline, messages = time.monotonic() + seconds, []
    while not messages or not wanted(messages[-1]):
        messages.append(json.loads(socket.recv(deadline - time.monotonic())))
    return messages


LEAST_ROLE = {
    "ws/library/": "viewer",
    "ws/videos/<int:pk>/": "viewer",
    "ws/reels/<int:pk>/": "viewer",
    "ws/jobs/": "contributor",
    "ws/facets/<slug:slug>/": "contributor",
    "ws/facets/<slug:slug>/versions/": "admin",
    "ws/runs/<int:pk>/": "admin",
    "ws/workers/": "admin",
}


def test_every_socket_checks_the_role_and_the_origin(stack):
    roles = ["viewer", "contributor", "admin"]
    tokens = {role: stack.add_user(f"listening-{role}", role) for role in roles}

    def opens(route, token, origin=None):
        path = route.replace("<int:pk>", "1").replace("<slug:slug>", "sport")
        try:
            with listen(stack, f"/{path}", token, origin) as socket:
                return isinstance(json.loads(socket.recv(30)), dict)
        except InvalidStatus:
            return False

    assert {str(route.pattern) for route in sockets} == LEAST_ROLE.keys()
    for route, least in LEAST_ROLE.items():
        assert [role for role in roles if opens(route, tokens[role], stack.url)] == roles[
            roles.index(least) :
        ]
        assert not any(opens(route, token) for token in (None, "wrong"))
        assert not opens(route, tokens["admin"], "http://127.0.0.1:1")


def test_the_role_is_checked_on_connecting_and_after(stack, api, new_video):
    token = stack.add_user("watcher", "viewer")
    with pytest.raises(InvalidStatus, match="403"), listen(stack, "/ws/jobs/", token):
        pass

    with listen(stack, "/ws/library/", token) as socket:
        socket.recv(30)
        stack.run("shell", "-c", "User.objects.filter(username='watcher').update(is_active=False)")
        api.upload(new_video(1), "secret.mp4")
        with pytest.raises(ConnectionClosed, match=str(NO_LONGER_ALLOWED)):
            until(socket, lambda message: "secret" in str(message))


def test_progress_and_thumbnails_arrive_and_a_latecomer_catches_up(stack, api, new_video):
    pk = api.upload(new_video(*[20] * 8, rate=10))
    with listen(stack, f"/ws/videos/{pk}/", stack.token) as socket:
        messages = until(socket, lambda message: message["video"]["status"] == "ready")

    during = [message for message in messages if message["video"]["status"] == "analysing"]
    assert any(0 < message["video"]["job"]["progress"] < 1 for message in during)
    assert any(message["video"]["sport_source"] == "glance" for message in during)
    assert any(message.get("timeline", {}).get("moments") for message in during)
    with listen(stack, f"/ws/videos/{pk}/", stack.token) as socket:
        assert len(json.loads(socket.recv(30))["timeline"]["shots"]) == 8
        api.delete(f"/api/v1/videos/{pk}/")
        assert until(socket, lambda message: "gone" in message)[-1] == {"gone": True}


def test_a_socket_survives_an_idle_minute(stack, api, new_video):
    pk = api.finished(api.upload(new_video(1)))["id"]
    with listen(stack, f"/ws/videos/{pk}/", stack.token) as socket:
        time.sleep(62)
        api.patch(f"/api/v1/videos/{pk}/", json={"title": "Still here"})

        # Sooner than the socket's own periodic check would notice.
        assert until(socket, lambda message: message["video"]["title"] == "Still here", seconds=10)


def test_restricting_a_collection_reaches_open_sockets(stack, api, new_video):
    token, pk = stack.add_user("outsider", "viewer"), api.upload(new_video(1), "youth.mp4")
    collection = api.post("/api/v1/collections/", json={"name": "Youth"}).json()["id"]
    api.post("/api/v1/videos/bulk/", json={"ids": [pk], "action": "move", "collection": collection})

    with (
        listen(stack, f"/ws/videos/{pk}/", token) as one,
        listen(stack, "/ws/library/", token) as grid,
    ):
        assert "youth" in one.recv(30)
        assert "youth" in grid.recv(30)
        api.patch(f"/api/v1/collections/{collection}/", json={"restricted": True})

        assert until(one, lambda message: "gone" in message, seconds=10)
        assert until(grid, lambda message: "youth" not in message.get("html", "youth"), seconds=10)


def test_every_socket_hears_a_change_before_and_after_redis_dies(stack, api, new_video):
    pk = api.finished(api.upload(new_video(1)))["id"]

    def all_hear(title, opened):
        many = [
            opened.enter_context(listen(stack, f"/ws/videos/{pk}/", stack.token)) for _ in "abc"
        ]
        assert all(socket.recv(30) for socket in many)
        many.pop().close()
        api.patch(f"/api/v1/videos/{pk}/", json={"title": title})
        for socket in many:
            assert until(socket, lambda message: message["video"]["title"] == title, seconds=10)
        return many

    with ExitStack() as opened:
        before = all_hear("Before", opened)
        (redis,) = stack.children("redis") or stack.children("valkey")
        redis.kill()
        for socket in before:
            with pytest.raises(ConnectionClosed, match="1000"):
                until(socket, lambda message: False, seconds=15)
        eventually(stack.is_healthy)
        all_hear("After", opened)
