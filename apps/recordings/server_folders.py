"""Recordings that are already on the server, in the folders that an administrator has allowed."""

import os
import shutil
from itertools import islice
from pathlib import Path

from django.conf import settings

from apps.recordings.files import RecordingFiles
from surgvision.errors import InputError
from surgvision.formats.archive import MAX_FILES
from surgvision.formats.images import natural_order
from surgvision.options import Options
from surgvision.progress import Stage

_MOST_LISTED = 500


class ImportOptions(Options):
    source: str


def allowed(name: str) -> Path:
    """One answer for what is absent and what is closed, which tells nothing about either."""
    path = Path(os.path.realpath(name.replace("\0", "")))
    if not _is_open(path):
        raise InputError("That is not in a folder that the administrator has opened for import.")
    return path


def entries(folder: Path | None) -> list[Path]:
    """Of a folder, or else the allowed folders themselves."""
    paths = settings.IMPORT_DIRS if folder is None else folder.glob("[!.]*")
    listed = sorted(paths, key=lambda path: (not path.is_dir(), natural_order(path.name)))
    return list(islice(filter(_is_open, listed), _MOST_LISTED))


def copy(name: str, files: RecordingFiles, stage: Stage) -> None:
    source = allowed(name)
    top = source if source.is_dir() else source.parent
    found = (path for path in (source, *source.rglob("*")) if path.is_file() and _is_open(path))
    paths = list(islice(found, MAX_FILES + 1))
    if not 0 < len(paths) <= MAX_FILES:
        raise InputError(f"{source.name} holds no file, or more than {MAX_FILES:,}.")
    if sum(path.stat().st_size for path in paths) > shutil.disk_usage(settings.DATA_DIR).free:
        raise InputError(f"The server has no room for a copy of {source.name}.")
    for path in stage.over(paths, len(paths)):
        relative = path.relative_to(top)
        is_hidden = any(part.startswith(".") for part in relative.parts)
        if not (is_hidden or (files.folder / relative).exists()):
            files.take(path, relative.as_posix())


def _is_open(path: Path) -> bool:
    """A link counts as what it leads to. The app's own data is closed even inside such a folder."""
    real = Path(os.path.realpath(path))
    is_inside = any(real.is_relative_to(folder) for folder in settings.IMPORT_DIRS)
    return is_inside and not real.is_relative_to(settings.DATA_DIR) and os.access(real, os.R_OK)
