from django.urls import path

from labeling.views import regroupings

urlpatterns = [
    path("studies/<slug:slug>/regroupings/", regroupings.regrouping_list, name="regroupings"),
    path("studies/<slug:slug>/regroupings/new/", regroupings.new_regrouping, name="new_regrouping"),
    path("studies/<slug:slug>/regroupings/<int:pk>/", regroupings.edit_regrouping, name="edit_regrouping"),
    path("studies/<slug:slug>/regroupings/<int:pk>/remove/", regroupings.remove_regrouping, name="remove_regrouping"),
]
