from django.urls import include, path
from rest_framework.routers import SimpleRouter

from webapp.importing import api, views

router = SimpleRouter()
router.register("watched-folders", api.WatchedFolderViewSet, basename="api-folder")

urlpatterns = [
    path("import/", views.import_page, name="import"),
    path("api/v1/import-pause/", api.PauseView.as_view(), name="api-import-pause"),
    path("api/v1/", include(router.urls)),
]
