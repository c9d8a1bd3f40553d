import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from annotation_site.server.processes import exit_with_supervisor, switch_threads_often

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotation_site.settings")
exit_with_supervisor()
switch_threads_often()
application = get_wsgi_application()

from labeling.db import give_up_on_stuck_writers  # noqa: E402 - it needs the models, which are loaded by now
from labeling.exports.download_process import use_processes  # noqa: E402

give_up_on_stuck_writers()
use_processes("analysis.exports", "labeling.tables.frames")
get_resolver().url_patterns  # noqa: B018 - imports the views now, so that no rater waits for it
