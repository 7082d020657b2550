from typing import Any

from django.http import QueryDict
from django.template.loader import render_to_string

from webapp.accounts.models import User
from webapp.jobs.announcements import Change
from webapp.jobs.live import Changes, LiveSocket
from webapp.library.api.serializers import VideoSerializer
from webapp.library.listing import library_page
from webapp.library.models import Video
from webapp.library.services import EVERY_VIDEO
from webapp.library.timeline import timeline_of


class LibrarySocket(LiveSocket):
    """Keeps one page of the library, named by the socket's query string, up to date."""

    _shown: dict[str, int] = {}

    def concerns(self, subject: str, change: Change) -> bool:
        return subject in self._shown or (change == Change.CONTENT and subject.startswith("video:"))

    def message(self, user: User, changes: Changes | None) -> dict[str, Any]:
        if changes is None or any(change == Change.CONTENT for _, change in changes):
            context = library_page(user, QueryDict(self.scope["query_string"]))
            self._copied = context["copied"]
            self._shown = {video.subject: video.pk for video in context["videos"]}
            return {"html": render_to_string("library/listing.html", context)}
        moved = [self._shown[subject] for subject, _ in changes if subject in self._shown]
        videos = Video.objects.visible_to(user).with_status().filter(pk__in=moved)
        return {
            "cards": [
                render_to_string(
                    "library/card.html", {"video": v, "user": user, "copied": self._copied}
                )
                for v in videos
            ]
        }


class VideoSocket(LiveSocket):
    _timeline_sent = -1

    @property
    def video_id(self) -> int:
        return int(self.scope["url_route"]["kwargs"]["pk"])

    def concerns(self, subject: str, change: Change) -> bool:
        return subject in (f"video:{self.video_id}", EVERY_VIDEO)

    def message(self, user: User, changes: Changes | None) -> dict[str, Any]:
        video = Video.objects.visible_to(user).with_status().filter(pk=self.video_id).first()
        if video is None:
            return {"gone": True}
        message = {"video": VideoSerializer(video).data}
        if video.timeline_version != self._timeline_sent:
            self._timeline_sent = video.timeline_version
            return message | {"timeline": timeline_of(video)}
        return message
