"""What Prometheus scrapes. Counts come from the database, and so cover every machine."""

import shutil
from collections.abc import Iterator

from django.conf import settings
from django.db.models import Count, Sum
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from webapp.jobs.models import Job, State
from webapp.jobs.overview import queue_depths
from webapp.library.models import Video

REGISTRY = CollectorRegistry()
REQUEST_SECONDS = Histogram(
    "sideline_request_seconds",
    "Until the response begins, in this web process.",
    ["route", "method", "status"],
    buckets=(0.025, 0.1, 0.3, 1, 3, 10),
    registry=REGISTRY,
)
QUEUE_GAUGES = {
    "queued": "Steps that wait for a worker.",
    "running": "Steps that are being worked on.",
    "workers": "Workers that serve the queue.",
}


class Library(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        depths = queue_depths()
        for name, meaning in QUEUE_GAUGES.items():
            gauge = GaugeMetricFamily(f"sideline_queue_{name}", meaning, labels=["queue"])
            for depth in depths:
                gauge.add_metric([depth["queue"]], depth[name])
            yield gauge
        jobs = GaugeMetricFamily("sideline_jobs", "Jobs.", labels=["state"])
        counts = dict(Job.objects.values_list("state").annotate(Count("pk")))
        for state in State.values:
            jobs.add_metric([state], counts.get(state, 0))
        yield jobs
        totals = Video.objects.aggregate(
            videos=Count("pk"), video_seconds=Sum("duration"), original_bytes=Sum("size")
        )
        for name, value in totals.items():
            yield GaugeMetricFamily(f"sideline_{name}", "In the library and its bin.", value or 0)
        free = shutil.disk_usage(settings.HOME).free
        yield GaugeMetricFamily("sideline_free_bytes", "In this web host's data folder.", free)


REGISTRY.register(Library())
ProcessCollector(registry=REGISTRY)
