from collections.abc import Iterable

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header


def download(pieces: Iterable[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": str(content_disposition_header(True, name))}
    return StreamingHttpResponse(pieces, content_type=content_type, headers=headers)
