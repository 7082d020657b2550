"""Lets views read a request's body as it arrives.

Django's own handler writes any body to disk before it knows who sent it. Here nothing is stored
until a view reads it, and a view must raise the limit to read more than a form's worth.
"""

import asyncio
import io
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from asgiref.sync import sync_to_async
from django.core.exceptions import RequestDataTooBig
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest, HttpResponseBase

from webapp.common.rows import release_connection

FORM_BYTES = 1024**2
SILENCE_SECONDS = 30
Receive = Callable[[], Awaitable[Mapping[str, Any]]]


class ArrivingBody(io.RawIOBase):
    """Filled on the event loop, and read by the view's thread."""

    def __init__(self, receive: Receive, declared_length: int) -> None:
        self.limit = FORM_BYTES
        self._receive = receive
        self._declared_length = declared_length
        self._loop = asyncio.get_running_loop()
        self._messages: asyncio.Queue[Mapping[str, Any]] = asyncio.Queue(maxsize=8)
        self._unread = memoryview(b"")
        self._received = 0
        self._complete = False

    async def __call__(self) -> Mapping[str, Any]:
        """Passes the body on to the reader, then waits for the client to leave."""
        while True:
            message = await self._receive()
            await self._messages.put(message)
            if message["type"] == "http.disconnect":
                # The view learns of it by reading, and gets to keep what has arrived.
                await asyncio.Future()
            if not message.get("more_body"):
                return await self._receive()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._unread and not self._complete:
            if max(self._declared_length, self._received) > self.limit:
                raise RequestDataTooBig(f"The request is larger than {self.limit} bytes.")
            release_connection()
            arriving = asyncio.wait_for(self._messages.get(), SILENCE_SECONDS)
            message = asyncio.run_coroutine_threadsafe(arriving, self._loop).result()
            if message["type"] == "http.disconnect":
                raise ConnectionResetError("The client left before the request was complete.")
            self._unread = memoryview(message.get("body", b""))
            self._received += len(self._unread)
            self._complete = not message.get("more_body")
        count = min(len(buffer), len(self._unread))
        buffer[:count], self._unread = self._unread[:count], self._unread[count:]
        return count


class StreamingHandler(ASGIHandler):
    chunk_size = 1024**2

    def load_middleware(self, is_async: bool = False) -> None:
        """Every view is synchronous. Loaded as async, each middleware would change thread twice."""
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        return await sync_to_async(self.get_response)(request)

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        declared_length = int(dict(scope["headers"]).get(b"content-length", 0))
        scope["body"] = ArrivingBody(receive, declared_length)
        await super().handle(scope, scope["body"], send)

    async def read_body(self, receive: Any) -> Any:
        return io.BufferedReader(receive)


def allow_body(request: HttpRequest, limit: int) -> None:
    """Call once the sender is known to be allowed to upload."""
    if body := getattr(request, "scope", {}).get("body"):
        body.limit = limit
