from django.urls import path

from labeling.views import uploads

urlpatterns = [
    path("studies/<slug:slug>/uploads/", uploads.uploads, name="uploads"),
    path("studies/<slug:slug>/uploads/files/<slug:token>/", uploads.preview, name="upload_preview"),
    path("studies/<slug:slug>/uploads/<int:pk>/undo/", uploads.undo, name="undo_import"),
]
