import threading

from channels.generic.websocket import AsyncWebsocketConsumer
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import CookieMiddleware
from django.db import connection
from django.urls import get_resolver, path, re_path

from webapp.common.bodies import StreamingHandler
from webapp.jobs.sockets import JobsSocket, WorkersSocket
from webapp.labelling.sockets import DataSetSocket
from webapp.library.sockets import LibrarySocket, VideoSocket
from webapp.reels.sockets import RendersSocket
from webapp.training.sockets import RegistrySocket, RunSocket


class NoSuchSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    async def connect(self) -> None:
        await self.close()


sockets = [
    path("ws/facets/<slug:slug>/", DataSetSocket.as_asgi()),
    path("ws/facets/<slug:slug>/versions/", RegistrySocket.as_asgi()),
    path("ws/runs/<int:pk>/", RunSocket.as_asgi()),
    path("ws/reels/<int:pk>/", RendersSocket.as_asgi()),
    path("ws/jobs/", JobsSocket.as_asgi()),
    path("ws/workers/", WorkersSocket.as_asgi()),
    path("ws/library/", LibrarySocket.as_asgi()),
    path("ws/videos/<int:pk>/", VideoSocket.as_asgi()),
]
application = ProtocolTypeRouter(
    {
        "http": StreamingHandler(),
        "websocket": CookieMiddleware(URLRouter([*sockets, re_path("", NoSuchSocket.as_asgi())])),
    }
)


def warm_up() -> None:
    """Spares the first visitor the wait."""
    get_resolver().check()
    threading.Thread(target=_warm_up_search, daemon=True).start()


def _warm_up_search() -> None:
    from webapp.search.services import warm_up

    warm_up()
    connection.close()
