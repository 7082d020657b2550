from django.urls import include, path
from rest_framework.routers import SimpleRouter

from webapp.jobs import api, views

router = SimpleRouter()
router.register("jobs", api.JobViewSet, basename="api-job")

urlpatterns = [path("jobs/", views.jobs, name="jobs"), path("api/v1/", include(router.urls))]
