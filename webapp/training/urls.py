from django.urls import include, path
from rest_framework.routers import SimpleRouter

from webapp.training import views
from webapp.training.api.runs import RunViewSet
from webapp.training.api.versions import VersionViewSet

router = SimpleRouter()
router.register("runs", RunViewSet, basename="api-run")
router.register(r"facets/(?P<slug>[\w-]+)/versions", VersionViewSet, basename="api-version")

urlpatterns = [
    path("facets/<slug:slug>/train/", views.launch, name="launch"),
    path("facets/<slug:slug>/versions/", views.registry, name="registry"),
    path("facets/<slug:slug>/versions/<int:number>/", views.version, name="version"),
    path("facets/<slug:slug>/versions/<int:number>/against/", views.comparison, name="comparison"),
    path("runs/<int:pk>/", views.run, name="run"),
    path("api/v1/", include(router.urls)),
]
