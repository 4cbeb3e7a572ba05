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
from surgvision.labelling.folder import Labels, is_labels
from surgvision.options import POOR_QUALITY
from surgvision.segmentation.augment import Sample
from surgvision.segmentation.model import input_size


@dataclass(frozen=True)
class TrainingSet:
    name: str
    case: str
    is_synthetic: bool
    masks: dict[str, Path]
    pictures: Video | dict[str, Path]
    left_out: int = 0  # labels that are poor, or that a person rejected
    # What else has shaped these labels: the cases and videos behind the paper's feature map.
    inherited_cases: tuple[str, ...] = ()
    videos: tuple[str, ...] = ()  # by hash

    @property
    def cases(self) -> set[str]:
        return {self.case, *self.inherited_cases}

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


def open_training_set(folder: Path, least_quality: float = POOR_QUALITY) -> TrainingSet:
    inside = {path.name.lower(): path for path in folder.iterdir()} if folder.is_dir() else {}
    masks = images_by_stem(inside["masks"]) if "masks" in inside else {}
    name = folder.resolve().name
    if masks and "images" in inside:
        images = images_by_stem(inside["images"])
        if orphans := [path for stem, path in masks.items() if stem not in images]:
            raise InputError(f"{orphans[0]} has no image of the same name in {inside['images']}.")
        return TrainingSet(name, name, False, masks, images)
    if masks and is_labels(folder):
        labels = Labels(folder)
        fit, report = labels.masks(least_quality), labels.report
        if not fit:
            raise InputError(
                f"Every label in {folder} is poor or was rejected. Review them, or lower the least "
                "quality."
            )
        behind = report.get("model", {})
        return TrainingSet(
            *(name, report["case"], report["synthetic"], fit, labels.video()),
            left_out=len(masks) - len(fit),
            inherited_cases=tuple(behind.get("cases", ())),
            videos=(*report.get("videos", ()), *behind.get("videos", ())),
        )
    raise InputError(
        f"{folder} is not training data. Give a folder that `label` wrote, or one with images/ "
        "and masks/ whose files have the same names."
    )
