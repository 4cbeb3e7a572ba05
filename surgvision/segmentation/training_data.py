"""The two kinds of folder that `train` learns from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from surgvision.arrays import Image, Mask, Size
from surgvision.errors import InputError
from surgvision.formats.frames import resize
from surgvision.formats.images import images_by_stem, read_image, read_mask
from surgvision.formats.video import Video
from surgvision.output import REPORT, read_report, sha256
from surgvision.segmentation.augment import Sample
from surgvision.segmentation.model import input_size


@dataclass(frozen=True)
class TrainingSet:
    name: str
    case: str
    is_synthetic: bool
    masks: dict[str, Path]
    pictures: Video | dict[str, Path]

    def samples(self, most: int) -> Iterator[Sample]:
        """At most this many, spread evenly."""
        stems = list(self.masks)
        chosen = {
            stems[index]
            for index in np.linspace(0, len(stems) - 1, min(most, len(stems))).astype(int)
        }
        if isinstance(self.pictures, Video):
            for frame in self.pictures.frames():
                if frame.stem in chosen:
                    yield self._sample(frame.stem, frame.pixels(input_size(frame.size)), frame.size)
        else:
            for stem in sorted(chosen):
                image = read_image(self.pictures[stem])
                size = (image.shape[1], image.shape[0])
                yield self._sample(stem, resize(image, input_size(size)), size)

    def _sample(self, stem: str, image: Image, full_size: Size) -> Sample:
        mask: Mask = read_mask(self.masks[stem])
        if mask.shape[::-1] != full_size:
            raise InputError(
                f"{self.masks[stem]} is {mask.shape[1]}×{mask.shape[0]}, but its picture is "
                f"{full_size[0]}×{full_size[1]}. Save the mask at the picture's size."
            )
        return Sample(
            image, resize((mask > 0).view(np.uint8) * 255, (image.shape[1], image.shape[0]))
        )


def open_training_set(folder: Path) -> TrainingSet:
    inside = {path.name.lower(): path for path in folder.iterdir()} if folder.is_dir() else {}
    masks = images_by_stem(inside["masks"]) if "masks" in inside else {}
    name = folder.resolve().name
    if masks and "images" in inside:
        images = images_by_stem(inside["images"])
        if orphans := [path for stem, path in masks.items() if stem not in images]:
            raise InputError(f"{orphans[0]} has no image of the same name in {inside['images']}.")
        return TrainingSet(name, name, False, masks, images)
    if masks and REPORT in inside and (report := read_report(folder))["kind"] == "labels":
        return TrainingSet(
            name, report["case"], report["synthetic"], masks, _labelled_video(folder, report)
        )
    raise InputError(
        f"{folder} is not training data. Give a folder that `label` wrote, or one with images/ "
        "and masks/ whose files have the same names."
    )


def _labelled_video(folder: Path, report: dict) -> Video:
    # One path survives moving both folders together, and the other moving the labels alone.
    for path in (folder / report["video_from_here"], Path(report["video"])):
        if path.is_file() and sha256(path) in report["inputs"].values():
            return Video(path)
    raise InputError(
        f"The labels in {folder} were made from {report['video']}, which is gone or has changed. "
        "Put it back, or label the recording again."
    )
