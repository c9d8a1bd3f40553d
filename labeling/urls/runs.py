from django.urls import path

from labeling.views import add_model, runs

urlpatterns = [
    path("studies/<slug:slug>/runs/", runs.run_list, name="runs"),
    path("studies/<slug:slug>/runs/generate/", runs.set_up, {"kind": "generate"}, name="run_generate"),
    path("studies/<slug:slug>/runs/label/", runs.set_up, {"kind": "label"}, name="run_label"),
    path("studies/<slug:slug>/runs/add-model/", add_model.add_model, name="add_model"),
    path("studies/<slug:slug>/runs/<int:number>/", runs.run_page, name="run"),
    path("studies/<slug:slug>/runs/<int:number>/control/", runs.control, name="run_control"),
    *(
        path(f"studies/<slug:slug>/runs/<int:number>/{what}/", runs.download, {"what": what}, name=f"run_{what}")
        for what in ("source", "replies", "failures")
    ),
]
