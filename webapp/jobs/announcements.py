"""Tells sockets and workers that something changed. The database holds the change itself."""

import asyncio
import threading
from contextlib import suppress
from enum import StrEnum
from functools import cache, partial

from channels.layers import get_channel_layer
from django.db import transaction
from kombu.exceptions import OperationalError
from redis import RedisError

GROUP = "changes"


class Change(StrEnum):
    PROGRESS = "progress"
    CONTENT = "content"


def announce(subject: str, change: Change = Change.CONTENT) -> None:
    transaction.on_commit(partial(_send, subject, change))


def wake_workers(queue: str, *, get_ready: bool = False) -> None:
    """`get_ready` says that work is likely to come soon."""
    transaction.on_commit(partial(_wake, queue, get_ready))


# Without Redis nothing is lost: sockets catch up when they reconnect, and workers sweep.


def _send(subject: str, change: Change) -> None:
    message = {"type": "changed", "subject": subject, "change": str(change)}
    with suppress(RedisError, OSError):
        sending = get_channel_layer().group_send(GROUP, message)
        asyncio.run_coroutine_threadsafe(sending, _lasting_loop()).result()


@cache
def _lasting_loop() -> asyncio.AbstractEventLoop:
    """A connection to Redis belongs to a loop, so a loop for each message would connect anew."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _wake(queue: str, get_ready: bool) -> None:
    from webapp.jobs.celery import WORK_TASK, app

    with suppress(OperationalError, RedisError, OSError):
        app.send_task(WORK_TASK, [queue, get_ready], queue=queue, retry=False, expires=60)
