"""A folder of numbered frames, as a recording's video."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from surgvision.arrays import Array, Image, Size
from surgvision.errors import InputError
from surgvision.formats.frames import Pixels, resize
from surgvision.formats.images import ImageFolder, read_image


class FrameFolder:
    def __init__(self, path: Path, rate_hz: float | None) -> None:
        images = ImageFolder(path)
        if rate_hz is None:
            raise InputError(
                f"{path.name} is a folder of frames, which does not say how fast they were "
                "taken. Give the frame rate (frame_rate_hz in recording.toml)."
            )
        self.path, self.rate, self.paths = path, rate_hz, images.paths
        self.size = self.stored_size = images.size
        self._times_s = _steps(self.paths) / rate_hz
        self.duration_s = float(self._times_s[-1]) + 1 / rate_hz

    def __len__(self) -> int:
        return len(self.paths)

    def pictures(self) -> Iterator[tuple[float, Pixels]]:
        for time_s, path in zip(self._times_s.tolist(), self.paths, strict=True):
            yield time_s, partial(self._pixels, path)

    def _pixels(self, path: Path, size: Size) -> Image:
        image = read_image(path)
        if image.shape[1::-1] != self.size:
            raise InputError(f"{path.name} is not the size of {self.paths[0].name}. Replace it.")
        return resize(image, size)


def _steps(paths: list[Path]) -> Array:
    """A skipped number is a dropped frame, which must not bring the later ones forward."""
    found = [re.findall(r"\d+", path.stem) for path in paths]
    if len(paths) > 1 and all(each and each[:-1] == found[0][:-1] for each in found):
        numbers = np.array([int(each[-1]) - int(found[0][-1]) for each in found], float)
        if (steps := np.diff(numbers)).min() > 0:
            return np.asarray(numbers / np.quantile(steps, 0.5, method="lower"))
    return np.arange(len(paths), dtype=float)
