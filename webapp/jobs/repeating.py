import logging
import threading
import time
from collections.abc import Callable

from django.db import close_old_connections

from webapp.common.errors import outage_behind

logger = logging.getLogger(__name__)


def repeat(task: Callable[[], None], every_seconds: float) -> None:
    """In a thread of its own, from now on."""

    def forever() -> None:
        while True:
            try:
                task()
            except Exception as error:
                if outage := outage_behind(error):
                    logger.warning("%s: %s", outage, error)
                else:
                    logger.exception("A background task failed")
            close_old_connections()
            time.sleep(every_seconds)

    threading.Thread(target=forever, daemon=True).start()
