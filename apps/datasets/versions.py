"""Keeps two people who correct the same frame from silently overwriting each other."""

from pathlib import Path

from django.http import HttpRequest

from apps.projects.models import Owned
from surgvision.errors import InputError


def version_of(path: Path) -> str:
    return str(path.stat().st_mtime_ns) if path.exists() else ""


def require_seen(request: HttpRequest, row: Owned, path: Path) -> None:
    """The form's `seen` must be the file's version. Holds the row until the transaction ends."""
    type(row)._base_manager.select_for_update().get(pk=row.pk)
    if request.POST.get("seen", "") != (now := version_of(path)):
        raise InputError(
            "This frame has changed since you opened it, so yours is not saved. Open it again to "
            f"see how. (A script that means to replace it sends seen={now}.)"
        )
