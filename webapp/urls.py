from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from webapp.server import views
from webapp.server.health import healthz

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("metrics", views.MetricsView.as_view(), name="metrics"),
    path("workers/", views.workers, name="workers"),
    path("record/", views.record, name="record"),
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/v1/docs/", SpectacularSwaggerSplitView.as_view(), name="api-docs"),
    path("", include("webapp.accounts.urls")),
    path("", include("webapp.jobs.urls")),
    path("", include("webapp.library.urls")),
    path("", include("webapp.search.urls")),
    path("", include("webapp.analysis.urls")),
    path("", include("webapp.importing.urls")),
    path("", include("webapp.labelling.urls")),
    path("", include("webapp.training.urls")),
    path("", include("webapp.reels.urls")),
]
