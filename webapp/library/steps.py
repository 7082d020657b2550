from webapp.jobs.registry import chore
from webapp.library import playback, uploads

__all__ = ["playback"]

chore(uploads.abandon_expired)
