"""What every annotation format is read into, and written from."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Literal, NamedTuple

import numpy as np

from surgvision.arrays import Array, Mask, Size
from surgvision.errors import InputError
from surgvision.formats.frames import check_pixel_count
from surgvision.formats.text import plain

UNNAMED = "tool"
MAX_LABELS = 255
Cover = Callable[[Size], Array]  # (height, width) bool, made on demand


@dataclass(frozen=True)
class Region:
    label: str
    kind: Literal["outline", "box", "point"]
    cover: Cover


@dataclass(frozen=True)
class AnnotatedImage:
    name: str
    size: Size | None  # VIA does not record it
    regions: Callable[[], Sequence[Region]]  # on demand, since a mask has to be decoded for them

    @property
    def stem(self) -> str:
        path = PureWindowsPath(self.name)  # which takes either kind of slash
        return path.stem if re.fullmatch(r"\.[A-Za-z]\w{1,3}", path.suffix) else path.name


@dataclass(frozen=True)
class Annotations:
    name: str
    format: str
    images: list[AnnotatedImage]
    declared: Sequence[str] = ()  # the labels that the file lists, in its order

    @cached_property
    def labels(self) -> list[str]:
        """Label k - 1 has the value k in every mask."""
        used = {region.label for region in self.regions() if region.kind != "point"}
        declared = [
            label
            for label in dict.fromkeys(self.declared)
            if label in used or len(self.declared) <= MAX_LABELS
        ]
        labels = declared + sorted(used.difference(declared), key=lambda label: label.zfill(3))
        if len(labels) > MAX_LABELS:
            raise InputError(f"{self.name} has {len(labels)} labels. A mask holds {MAX_LABELS}.")
        return labels

    def regions(self) -> Iterator[Region]:
        return (region for image in self.images for region in image.regions())

    @property
    def has_outlines(self) -> bool:
        """Boxes are filled like any shape, but they make no reference for a segmenter."""
        return any(region.kind == "outline" for region in self.regions())

    def mask(self, image: AnnotatedImage, size: Size) -> Mask:
        """For a picture of this size. Where regions overlap, the later one is on top."""
        check_pixel_count(size, PureWindowsPath(image.name))
        mask, labels = np.zeros(size[::-1], np.uint8), self.labels
        try:
            require_size(image.size or size, size)
            for region in image.regions():
                if region.kind != "point":
                    mask[region.cover(size)] = labels.index(region.label) + 1
        except ValueError as error:
            raise InputError(f"{self.name}, {image.name}: {error}.") from None
        return mask

    def matching(self, stems: Iterable[str]) -> dict[str, AnnotatedImage]:
        """The annotated ones among these frames: by name, or if none has it, by number.

        So `frame_000123.jpg` is frame `000123` of a video.
        """
        wanted = list(stems)
        return self.named(wanted) or self._matching(wanted, _number)

    def named(self, stems: Iterable[str]) -> dict[str, AnnotatedImage]:
        return self._matching(list(stems), plain)

    def _matching(self, stems: list[str], key: Callable[[str], str]) -> dict[str, AnnotatedImage]:
        images = defaultdict(list)
        for image in self.images:
            images[key(image.stem)].append(image)
        found = {stem: images[key(stem)] for stem in stems if key(stem) and key(stem) in images}
        for stem, (first, *others) in found.items():
            if others:
                raise InputError(
                    f"{self.name}: both {first.name} and {others[0].name} could be the frame "
                    f"{stem}. Give the annotations of one video at a time."
                )
        if len({key(stem) for stem in found}) < len(found):
            return {}
        return {stem: candidates[0] for stem, candidates in found.items()}


class LabelMask(NamedTuple):
    name: str  # of the picture that it belongs to
    mask: Mask

    def parts(self) -> Iterator[tuple[int, Array]]:
        """Each value in the mask, and where it is."""
        for value in range(1, int(self.mask.max()) + 1):
            if (pixels := self.mask == value).any():
                yield value, pixels


def drawn(name: str, size: Size | None, regions: list[Region]) -> AnnotatedImage:
    return AnnotatedImage(name, size, lambda: regions)


def require_size(stated: Size, size: Size) -> None:
    if stated != size:
        raise ValueError(
            f"it was drawn at {stated[0]}×{stated[1]}, but the picture is {size[0]}×{size[1]}"
        )


def _number(stem: str) -> str:
    return "".join(str(int(digits)) for digits in re.findall(r"\d{1,18}", stem)[-1:])
