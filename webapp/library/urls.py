from django.urls import include, path
from rest_framework.routers import SimpleRouter

from webapp.library import views
from webapp.library.api import media, organising, tus, videos

router = SimpleRouter()
router.register("videos", videos.VideoViewSet, basename="api-video")
router.register("videos", media.MediaViewSet, basename="api-media")
router.register("collections", organising.CollectionViewSet, basename="api-collection")
router.register("bin", videos.BinViewSet, basename="api-bin")

urlpatterns = [
    path("", views.library, name="library"),
    path("videos/<int:pk>/", views.video, name="video"),
    path("bin/", views.bin_page, name="bin"),
    path("collections/", views.collections, name="collections"),
    path("api/v1/videos/bulk/", organising.BulkView.as_view(), name="api-bulk"),
    path("api/v1/videos/details/", organising.DetailsView.as_view(), name="api-details"),
    path(
        "api/v1/videos/<int:pk>/subtitles/",
        organising.SubtitlesView.as_view(),
        name="api-subtitles",
    ),
    path("api/v1/uploads/", tus.UploadsView.as_view(), name="api-uploads"),
    path("api/v1/uploads/<uuid:pk>/", tus.UploadView.as_view(), name="api-upload"),
    path("api/v1/", include(router.urls)),
]
