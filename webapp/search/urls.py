from django.urls import include, path
from rest_framework.routers import SimpleRouter

from webapp.search import api, views

router = SimpleRouter()
router.register("saved-searches", api.SavedSearchViewSet, basename="api-saved-search")

urlpatterns = [
    path("search/", views.search, name="search"),
    path("api/v1/search/", api.SearchView.as_view(), name="api-search"),
    path("api/v1/search/pictures/", api.PicturesView.as_view(), name="api-pictures"),
    path("api/v1/search/pictures/<uuid:pk>/", api.PictureView.as_view(), name="api-picture"),
    path("api/v1/", include(router.urls)),
]
