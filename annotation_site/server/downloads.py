"""Keep a slow, stalled or cancelled download from harming anyone else."""

import tempfile
import threading
from contextlib import ExitStack
from typing import IO
from weakref import WeakKeyDictionary
from wsgiref.util import FileWrapper

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

from annotation_site.server.middleware import Handler, explain
from annotation_site.views import error_page
from labeling.exports.download_process import DownloadStopped, TooManyDownloads

# Of a web process's 12 threads. A large download keeps one for as long as its client takes.
AT_ONCE, AT_ONCE_PER_USER = 6, 3
# The web server takes this much in one piece, and lets go of the thread at once.
SMALL_BYTES = 1 << 21
_PIECE_BYTES = 1 << 18
STOPPED = "The download was stopped before it was ready. The machine may be short of memory. Try again."


class Downloads:
    """Writes each streamed response to a temporary file before any of it is sent.

    So no query stays open at the client's pace, and a fault halfway gives an error page, not half a file.
    """

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response
        self.lock = threading.Lock()
        self.users = WeakKeyDictionary[IO[bytes], object]()  # A download is over once its file is closed.

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if not isinstance(response, StreamingHttpResponse):
            return response
        try:
            return self._spooled(request, response)
        except Exception as error:
            if page := self.process_exception(request, error) or explain(request, error):
                return page
            raise

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, DownloadStopped):
            return error_page(request, 503, STOPPED)
        if not isinstance(error, TooManyDownloads):
            return None
        refusal = error_page(request, 429, "Too many large downloads are under way. Try again when one ends.")
        refusal["Retry-After"] = "10"
        return refusal

    def _spooled(self, request: HttpRequest, response: StreamingHttpResponse) -> HttpResponseBase:
        pieces, start = iter(response), bytearray()
        for piece in pieces:
            start += piece
            if len(start) > SMALL_BYTES:
                break
        else:
            response.streaming_content, response["Content-Length"] = [bytes(start)], len(start)
            return response
        with ExitStack() as unless_sent:
            unless_sent.callback(response.close)  # which ends its query or its process
            file = unless_sent.enter_context(tempfile.TemporaryFile())
            if not self._admit(file, request.user.pk):
                raise TooManyDownloads
            file.write(start)
            file.writelines(pieces)
            response["Content-Length"] = file.tell()
            file.seek(0)
            response.streaming_content = FileWrapper(file, _PIECE_BYTES)
            unless_sent.pop_all()
        return response

    def _admit(self, file: IO[bytes], user: object) -> bool:
        with self.lock:
            busy = [who for other, who in self.users.items() if not other.closed]
            if len(busy) >= AT_ONCE or busy.count(user) >= AT_ONCE_PER_USER:
                return False
            self.users[file] = user
            return True
