"""Hears each announcement once for the whole process, and passes it on to its sockets."""

import asyncio
from contextlib import suppress
from typing import Protocol

from channels.layers import get_channel_layer
from redis import RedisError

from webapp.jobs.announcements import GROUP, Change


class Listener(Protocol):
    def changed(self, subject: str, change: Change) -> None: ...

    def stop_sending(self) -> None: ...


class Relay:
    def __init__(self) -> None:
        self._listeners: set[Listener] = set()
        self._channel = ""
        self._passing_on: asyncio.Task[None] | None = None

    async def join(self, listener: Listener) -> None:
        """Joining again restores the subscription, which Redis may have lost."""
        self._channel = self._channel or await get_channel_layer().new_channel()
        await get_channel_layer().group_add(GROUP, self._channel)
        self._listeners.add(listener)
        if not self._passing_on or self._passing_on.done():
            self._passing_on = asyncio.create_task(self._pass_on())

    def leave(self, listener: Listener) -> None:
        self._listeners.discard(listener)

    async def _pass_on(self) -> None:
        with suppress(RedisError, OSError):
            while event := await get_channel_layer().receive(self._channel):
                for listener in self._listeners:
                    listener.changed(event["subject"], Change(event["change"]))
        # Their clients reconnect, and are sent whatever they missed.
        for listener in self._listeners:
            listener.stop_sending()
