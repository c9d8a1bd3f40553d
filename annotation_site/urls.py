from django.urls import include, path

from annotation_site import views
from annotation_site.api import docs

urlpatterns = [
    path("healthz", views.healthz),
    path("api/v1/schema/", docs.schema, name="api_schema"),
    path("api/v1/docs/", docs.docs, name="api_docs"),
    path("", include("labeling.urls")),
    path("", include("annotation_site.keeping.urls")),
    path("", include("analysis.urls")),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error
