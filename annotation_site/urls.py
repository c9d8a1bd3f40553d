from django.urls import include, path

from annotation_site import views

urlpatterns = [
    path("healthz", views.healthz),
    path("", include("labeling.urls")),
    path("", include("analysis.urls")),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error
