from django.urls import path

from labeling.views import undoing, uploads

urlpatterns = [
    path("studies/<slug:slug>/uploads/", uploads.uploads, name="uploads"),
    path("studies/<slug:slug>/uploads/files/<slug:token>/", uploads.preview, name="upload_preview"),
    path("studies/<slug:slug>/uploads/<int:pk>/undo/", undoing.undo_import, name="undo_import"),
    path("studies/<slug:slug>/runs/<int:number>/remove/", undoing.take_out_run, name="take_out_run"),
]
