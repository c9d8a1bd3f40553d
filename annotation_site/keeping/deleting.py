"""Delete a study for good."""

from django.contrib.auth.models import User
from django.db import connection

from annotation_site.keeping.study_rows import paths_to_study, rows_of
from labeling import demo
from labeling.db import compact, lock_round, writing
from labeling.imports import uploaded_files
from labeling.models import Study
from labeling.tables import search_index

STILL_ON_DISK = "The database is busy, so its file may hold the deleted texts until the next deletion."


def delete_study(study: Study) -> str:
    """Returns a warning, if the space that it took could not be wiped. A running job stops at its next step."""
    with writing():
        if not Study.objects.filter(pk=study.pk).exists():
            return ""
        lock_round(study)
        # An account that the crowd's link made opens nothing else.
        from_link = User.objects.filter(memberships__study=study, memberships__participant__quota__isnull=False)
        accounts = list(from_link.filter(is_superuser=False).values_list("pk", flat=True))
        # Not `study.delete()`, which loads every row first.
        for model in reversed(paths_to_study()):
            rows_of(study, model)._raw_delete(connection.alias)
        User.objects.filter(pk__in=accounts, memberships=None).delete()
    uploaded_files.forget_all(study)
    search_index.forget(study)
    if study.slug == demo.SLUG:
        demo.deleted_marker().touch()
    return "" if compact() else STILL_ON_DISK
