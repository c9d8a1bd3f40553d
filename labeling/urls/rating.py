from django.urls import path

from labeling.api import labelling
from labeling.views import rating

urlpatterns = [
    path("studies/<slug:slug>/rate/", rating.rate, name="rate"),
    path("api/v1/studies/<slug:slug>/next/", labelling.Next.as_view(), name="api_next"),
    path("api/v1/studies/<slug:slug>/ratings/", labelling.Ratings.as_view(), name="api_ratings"),
    path("api/v1/studies/<slug:slug>/skips/", labelling.Skips.as_view(), name="api_skips"),
    path("api/v1/studies/<slug:slug>/recent/<int:back>/", labelling.Recent.as_view(), name="api_recent"),
]
