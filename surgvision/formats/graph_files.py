"""What the readers of graph datasets share: a folder or zip of files, frames, names and boxes."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from surgvision.arrays import Image, Size
from surgvision.errors import InputError
from surgvision.formats.archive import MAX_FILES, confined
from surgvision.formats.frames import resize
from surgvision.formats.images import IMAGE_SUFFIXES, image_size, read_image
from surgvision.graphs.scenes import Box

MAX_MEMBER_BYTES = 2**28
MALFORMED = (
    ValueError,
    KeyError,
    TypeError,
    AttributeError,
    IndexError,
    RecursionError,
    InputError,
)


@dataclass(frozen=True)
class Member:
    path: PurePosixPath
    size: int
    _read: Callable[[], bytes]

    def read(self) -> bytes:
        if self.size > MAX_MEMBER_BYTES:
            raise InputError(f"{self.path} is larger than {MAX_MEMBER_BYTES // 2**20} MB.")
        try:
            return self._read()
        except (zipfile.BadZipFile, zlib.error, RuntimeError):
            raise InputError(f"{self.path} is damaged or encrypted in the zip.") from None

    @property
    def is_image(self) -> bool:
        return self.path.suffix.lower() in IMAGE_SUFFIXES

    @property
    def number(self) -> int:
        if not (digits := re.findall(r"\d{1,9}", self.path.stem)):
            raise InputError(f"{self.path} has no frame number in its name.")
        return int(digits[-1])

    def pixels(self, size: Size) -> Image:
        return resize(read_image(self.path, io.BytesIO(self.read())), size)

    def image_size(self) -> Size:
        return image_size(self.path, io.BytesIO(self.read()))


def members(dataset: Path) -> list[Member]:
    """Every file of a folder or a zip, which is read in place."""
    if dataset.is_dir():
        found = [
            Member(
                PurePosixPath(dataset.resolve().name, path.relative_to(dataset)),
                path.stat().st_size,
                path.read_bytes,
            )
            for folder, _, names in os.walk(dataset, followlinks=True)
            for path in (Path(folder, name) for name in names)
        ]
    elif zipfile.is_zipfile(dataset):
        archive = zipfile.ZipFile(dataset)
        if len(archive.infolist()) > MAX_FILES:
            raise InputError(f"{dataset.name} holds more than {MAX_FILES:,} files.")
        found = [
            Member(confined(entry.filename), entry.file_size, partial(archive.read, entry))
            for entry in archive.infolist()
            if not entry.is_dir()
        ]
    else:
        raise InputError(f"{dataset} is neither a folder nor a zip.")
    return sorted(
        (each for each in found if not each.path.name.startswith(".")), key=lambda each: each.path
    )


def cause_of(error: Exception) -> str:
    return f"{error} is not defined" if isinstance(error, KeyError) else str(error).rstrip(".")


def checked_box(box: list[float], size: Size, name: str) -> Box:
    """Cut to the picture, which boxes often overshoot a little."""
    if not (box[0] < box[2] and box[1] < box[3]):
        raise ValueError(f"the box of {name} is inverted or empty")
    x1, y1, x2, y2 = np.clip(box, 0, size * 2).tolist()
    if x1 == x2 or y1 == y2:
        raise ValueError(f"the box of {name} lies outside the picture")
    return x1, y1, x2, y2
