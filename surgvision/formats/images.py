"""Pictures, masks, and folders of them."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import IO

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps

from surgvision.arrays import Image, Mask, Size
from surgvision.errors import InputError
from surgvision.formats.frames import Frame, check_pixel_count, resize

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"}


class ImageFolder:
    """Stills in the natural order of their names. They have no clock, so each counts one second."""

    def __init__(self, folder: Path) -> None:
        self.paths = list(images_by_stem(folder).values())
        if not self.paths:
            raise InputError(
                f"{folder} holds neither recording.toml nor any image. Give a recording folder, "
                "a video, or a folder of PNG or JPEG files."
            )
        self.size: Size = next(self.frames()).size

    def __len__(self) -> int:
        return len(self.paths)

    def frames(self) -> Iterator[Frame]:
        for index, path in enumerate(self.paths):
            image = read_image(path)
            size = (image.shape[1], image.shape[0])
            yield Frame(index, float(index), path.stem, size, partial(resize, image))


def images_by_stem(folder: Path) -> dict[str, Path]:
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    ]
    for stem, count in Counter(path.stem for path in paths).most_common(1):
        if count > 1:
            raise InputError(f"{folder} has {count} images named {stem}. Keep one of them.")
    return {path.stem: path for path in sorted(paths, key=lambda path: natural_order(path.stem))}


def natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def image_size(path: PurePath, content: IO[bytes]) -> Size:
    with _open(path, content) as picture:
        return picture.size


def read_image(path: PurePath, content: IO[bytes] | None = None) -> Image:
    """`content` stands in for the file, where that is inside a zip."""
    with _open(path, content) as picture:
        if picture.mode.startswith("I"):  # Pillow would clip 16 bits rather than scale them
            return cv2.cvtColor((np.asarray(picture) >> 8).astype(np.uint8), cv2.COLOR_GRAY2RGB)
        return np.asarray(PIL.ImageOps.exif_transpose(picture).convert("RGB"))


def read_mask(path: PurePath, content: IO[bytes] | None = None) -> Mask:
    """Indices as stored. A mask in colour, or blurred by JPEG, becomes 0 and 1."""
    with _open(path, content) as picture:
        if picture.format == "JPEG":
            return (np.asarray(picture.convert("RGB")).max(axis=2) > 63).astype(np.uint8)
        if len(picture.getbands()) == 1:
            return np.asarray(picture).clip(0, 255).astype(np.uint8)
        colours = np.asarray(picture.convert("RGBA"))
        if (colours[..., :3] == colours[..., :1]).all() and colours[..., 0].max() < 128:
            return colours[..., 0] * (colours[..., 3] > 0)  # indices, saved again as RGB
        return (colours[..., :3].any(axis=2) & (colours[..., 3] > 0)).astype(np.uint8)


def is_photograph(path: PurePath, content: IO[bytes] | None = None) -> bool:
    """A mask is nearly all a few flat colours, even after JPEG."""
    sample = read_image(path, content)[::4, ::4].astype(int) @ [65536, 256, 1]
    counts = np.sort(np.unique(sample, return_counts=True)[1])
    return bool(counts[-32:].sum() < 0.8 * sample.size)


def write_mask(path: Path, mask: Mask) -> None:
    path.write_bytes(cv2.imencode(".png", mask)[1].tobytes())


@contextmanager
def _open(path: PurePath, content: IO[bytes] | None = None) -> Iterator[PIL.Image.Image]:
    try:
        with PIL.Image.open(
            content or str(path), formats=["PNG", "JPEG", "BMP", "TIFF", "WEBP"]
        ) as picture:
            check_pixel_count(picture.size, path)
            yield picture
    except (OSError, SyntaxError, PIL.Image.DecompressionBombError):
        raise InputError(f"{path.name} cannot be read as an image. Replace or remove it.") from None
