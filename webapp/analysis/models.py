from django.db import models

from webapp.library.models import Video


class StageResult(models.Model):
    """That a stage has done one chunk of a video, at which version, and what it passes on."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    stage = models.CharField(max_length=80)
    chunk = models.PositiveIntegerField()
    version = models.CharField(max_length=120)
    findings = models.JSONField(default=dict)

    class Meta:
        ordering = ["chunk"]
        constraints = [
            models.UniqueConstraint(fields=["video", "stage", "chunk"], name="one_result_a_chunk")
        ]

    def __str__(self) -> str:
        return f"{self.stage} {self.chunk}"
