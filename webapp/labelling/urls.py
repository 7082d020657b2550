from django.urls import include, path
from rest_framework.routers import SimpleRouter

from webapp.labelling import views
from webapp.labelling.api import events, examples, facets, imports, spans

router = SimpleRouter()
router.register("facets", facets.FacetViewSet, basename="api-facet")
router.register("labels", facets.LabelViewSet, basename="api-label")
router.register("examples", examples.ExampleViewSet, basename="api-example")
router.register("spans", spans.SpanViewSet, basename="api-span")
router.register("events", events.EventViewSet, basename="api-event")
router.register("example-imports", imports.ExampleImportViewSet, basename="api-example-import")

urlpatterns = [
    path("facets/", views.facets, name="facets"),
    path("facets/<slug:slug>/", views.data_set, name="data-set"),
    path("facets/<slug:slug>/label/", views.labelling, name="labelling"),
    path("facets/<slug:slug>/settings/", views.facet_settings, name="facet-settings"),
    path("facets/<slug:slug>/labels/<int:pk>/", views.label_settings, name="label-settings"),
    path("api/v1/keypad/", events.KeypadView.as_view(), name="api-keypad"),
    path(
        "api/v1/videos/<int:pk>/events/import/",
        events.EventImportView.as_view(),
        name="api-event-import",
    ),
    path("api/v1/", include(router.urls)),
]
