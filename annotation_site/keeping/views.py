"""The pages that archive, bring in and delete a study, and the one that backs the site up."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone

from annotation_site import backups
from annotation_site.drafts import draft_in
from annotation_site.keeping import archiving, deleting, unarchiving
from labeling.access import ADMIN, StudyRequest, UserRequest, site_admin, study_role
from labeling.exports.download_process import computed_apart
from labeling.models import Rating, Study
from labeling.views.downloads import download
from labeling.views.forms import errors_to, posted

CONTENT_TYPE = "application/vnd.sqlite3"


class DeleteForm(forms.Form):
    name = forms.CharField(label="To confirm, type the study's name", widget=forms.TextInput({"autocomplete": "off"}))


class UnarchiveForm(forms.Form):
    file = forms.FileField(label="The archive", help_text=f"A file that ends in {archiving.ENDING}.")


@study_role(ADMIN)
def keep(request: StudyRequest, study: Study) -> HttpResponse:
    form = DeleteForm(**posted(request))
    if form.is_valid():
        if form.cleaned_data["name"].split() == study.name.split():
            if warning := deleting.delete_study(study):
                messages.warning(request, warning)
            messages.success(request, f"Deleted “{study.name}”.")
            return redirect("home")
        form.add_error("name", f"That is not its name, so nothing was deleted. It is called “{study.name}”.")
    counts = {"n_texts": study.texts.count(), "n_ratings": Rating.objects.counted().filter(round__study=study).count()}
    return render(request, "keeping/keep.html", {"form": form, **counts})


@study_role(ADMIN)
def download_archive(request: StudyRequest, study: Study) -> HttpResponseBase:
    return archive_response(study, "pseudonyms" in request.GET, request.user)


@site_admin
def unarchive(request: UserRequest) -> HttpResponse:
    form = UnarchiveForm(**posted(request))
    if form.is_valid():
        with errors_to(form):
            study = unarchive_upload(form.cleaned_data["file"], "", request.user)
            messages.success(request, "The study is here. Its people have no accounts until you invite them again.")
            return redirect("study", study.slug)
    return render(request, "keeping/unarchive.html", {"form": form})


@site_admin
def download_backup(request: UserRequest) -> HttpResponseBase:
    pieces = computed_apart(_written_by, backups.backup)
    return download(pieces, f"trigpoint-{timezone.now():%Y-%m-%d}.backup", CONTENT_TYPE)


def archive_response(study: Study, pseudonyms: bool, user: User) -> HttpResponseBase:
    pieces = computed_apart(_written_by, partial(archiving.archive, study, pseudonyms=pseudonyms, user=user))
    return download(pieces, study.slug + archiving.ENDING, CONTENT_TYPE)


def unarchive_upload(file: UploadedFile, slug: str, user: User) -> Study:
    with draft_in(settings.TRIGPOINT_HOME) as path:
        with path.open("wb") as copy:
            copy.writelines(file.chunks())
        return unarchiving.unarchive(path, slug, name=str(file.name), user=user, rename_if_taken=not slug)


def _written_by(write: Callable[[Path], None]) -> Iterator[bytes]:
    with draft_in(settings.TRIGPOINT_HOME) as path:
        path.touch()  # so that the folder is cleared away if the process is killed
        write(path)
        with path.open("rb") as file:
            while piece := file.read(1 << 20):
                yield piece
