from django.urls import include, path
from rest_framework.routers import SimpleRouter

from webapp.reels import views
from webapp.reels.api import highlights, reels, renders

router = SimpleRouter()
router.register("reels", reels.ReelViewSet, basename="api-reel")
router.register("renders", renders.RenderViewSet, basename="api-render")
router.register("shares", renders.ShareViewSet, basename="api-share")
router.register("presets", highlights.PresetViewSet, basename="api-preset")

urlpatterns = [
    path("highlights/", views.highlights, name="highlights"),
    path("reels/", views.reels, name="reels"),
    path("reels/<int:pk>/", views.reel, name="reel"),
    path("shared/<slug:key>/", views.shared, name="shared"),
    path("shared/<slug:key>/reel.mp4", views.shared_file, name="shared-file"),
    path("api/v1/highlights/", highlights.HighlightsView.as_view(), name="api-highlights"),
    path(
        "api/v1/videos/<int:pk>/events/export/",
        reels.EventExportView.as_view(),
        name="api-event-export",
    ),
    path("api/v1/", include(router.urls)),
]
