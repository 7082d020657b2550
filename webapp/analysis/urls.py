from django.urls import path

from webapp.analysis.api import TracksView

urlpatterns = [path("api/v1/videos/<int:pk>/tracks/", TracksView.as_view(), name="api-tracks")]
