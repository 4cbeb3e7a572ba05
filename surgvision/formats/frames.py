"""What a video and a folder of images have in common."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Protocol

import cv2

from surgvision.arrays import Array, Image, Size
from surgvision.errors import InputError

MAX_PIXELS = 8192 * 8192
Pixels = Callable[[Size], Image]  # on demand, since many passes skip most frames


@dataclass(frozen=True)
class Frame:
    index: int
    time_s: float  # from the first frame
    stem: str  # names the frame's mask
    size: Size
    pixels: Pixels


class Frames(Protocol):
    size: Size

    def __len__(self) -> int: ...

    def frames(self) -> Iterator[Frame]: ...


class Part(Protocol):
    """One file or folder of a video."""

    path: Path
    size: Size  # as displayed
    stored_size: Size
    rate: float

    @property
    def duration_s(self) -> float: ...

    def __len__(self) -> int: ...

    def pictures(self) -> Iterator[tuple[float, Pixels]]:
        """Each with its time from the first."""


def resize(image: Array, size: Size) -> Array:
    """Averages like INTER_AREA at a fraction of its cost, by halving until bilinear will do."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def size_with_area(size: Size, area: int, multiple: int = 1) -> Size:
    """About `area` pixels in about the shape of `size`."""
    scale = (area / (size[0] * size[1])) ** 0.5
    width, height = (max(1, round(side * scale / multiple)) * multiple for side in size)
    return width, height


def check_pixel_count(size: Size, path: PurePath) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise InputError(f"{path.name} is {size[0]}×{size[1]}, beyond the limit of 8192×8192.")
