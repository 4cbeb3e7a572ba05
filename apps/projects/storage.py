"""Files under the data folder, and sending them to a browser."""

import mimetypes
import re
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

# A browser asks for the whole rest of a video and then stops reading, which would hold a thread.
_LARGEST_RANGE = 4 * 2**20


def stored(kind: str, pk: UUID) -> Path:
    return Path(settings.DATA_DIR, kind, str(pk))


def send_file(request: HttpRequest, path: Path, download_as: str = "") -> HttpResponseBase:
    """With the byte ranges that seeking in a video needs."""
    if not path.is_file():
        raise Http404
    asked = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", request.headers.get("Range", ""))
    if download_as or not asked or asked[0] == "bytes=-":
        return FileResponse(path.open("rb"), as_attachment=bool(download_as), filename=download_as)
    size = path.stat().st_size
    first = int(asked[1]) if asked[1] else max(0, size - int(asked[2]))
    last = min(
        int(asked[2]) if asked[1] and asked[2] else size, size - 1, first + _LARGEST_RANGE - 1
    )
    if first > last:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    with path.open("rb") as file:
        file.seek(first)
        content = file.read(last - first + 1)
    headers = {"Content-Range": f"bytes {first}-{last}/{size}", "Accept-Ranges": "bytes"}
    return HttpResponse(content, mimetypes.guess_type(path)[0], status=206, headers=headers)
