"""One way out for every annotation format. Masks are written as they come, one at a time."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from surgvision.formats.annotations import coco, cvat, mask_folders, via
from surgvision.formats.annotations.model import LabelMask

Format = Literal["coco", "via", "cvat", "png"]
_WRITERS = {"coco": coco.write, "via": via.write, "cvat": cvat.write}


def write_annotations(
    path: Path,
    format: Format,
    masks: Iterable[LabelMask],
    labels: list[str],
    *,
    boxes: bool = False,
) -> None:
    """`path` is a folder for "png". The value k is `labels[k - 1]`. `boxes` keeps only those."""
    if format == "png":
        mask_folders.write(path, masks, labels, boxes)
    else:
        with path.open("w", encoding="utf-8") as file:
            _WRITERS[format](file, masks, labels, boxes)
