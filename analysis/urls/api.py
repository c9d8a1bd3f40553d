from django.urls import include, path

from analysis import api

of_a_study = [
    path("tables/<slug:name>.<slug:ending>", api.OneTable.as_view(), name="api_table"),
    path("release.zip", api.Release.as_view(), name="api_release"),
    path("hypotheses/", api.Hypotheses.as_view(), name="api_hypotheses"),
    path("hypotheses/<int:id>/", api.OneHypothesis.as_view(), name="api_hypothesis"),
    path("preregistration.md", api.Preregistration.as_view(), name="api_preregistration"),
    path("reports/", api.Reports.as_view(), name="api_reports"),
    path("reports/<int:id>.<slug:ending>", api.ReportFile.as_view(), name="api_report"),
]
urlpatterns = [path("api/v1/studies/<slug:slug>/", include(of_a_study))]
