"""COCO instances: polygons, run-length masks and boxes. VIA writes a looser form of it."""

import json
from collections.abc import Iterable
from functools import partial
from typing import IO, Any

import numpy as np

from surgvision.arrays import Array, Size
from surgvision.formats.annotations import shapes
from surgvision.formats.annotations.model import (
    UNNAMED,
    AnnotatedImage,
    LabelMask,
    Region,
    drawn,
    require_size,
)
from surgvision.formats.annotations.places import at


def read(document: dict[str, Any]) -> tuple[list[AnnotatedImage], list[str]]:
    with at("categories"):
        labels = {_id(each["id"]): str(each["name"]) for each in document.get("categories", [])}
    regions: dict[str, list[Region]] = {}
    images = []
    with at("images"):
        for image in document["images"]:
            if _id(image["id"]) in regions:
                raise ValueError(f"two have the id {image['id']}")
            size = (int(image.get("width") or 0), int(image.get("height") or 0))
            found = regions[_id(image["id"])] = []
            images.append(drawn(str(image["file_name"]), size if min(size) > 0 else None, found))
    with at("annotations"):
        entries = list(document["annotations"])
    for number, entry in enumerate(entries, start=1):
        with at(f"annotation {number}"):
            if (owner := _id(entry["image_id"])) not in regions:
                raise ValueError(f"no image has the id {owner}")
            category = _id(entry.get("category_id", UNNAMED))
            regions[owner].append(_region(labels.get(category, category), entry))
    return images, list(labels.values())


def _id(value: object) -> str:
    """As text, since VIA writes an id as a number here and as a string there."""
    return str(value).removesuffix(".0")


def _region(label: str, entry: dict[str, Any]) -> Region:
    outline = entry.get("segmentation")
    if isinstance(outline, dict):
        height, width = map(int, outline["size"])
        counts = outline["counts"]
        runs = np.array(_unpacked(counts) if isinstance(counts, str) else counts, np.int64)
        return Region(label, "outline", partial(_cover, runs.ravel(), (width, height)))
    if outline and any(outline):
        return shapes.polygon(label, *(outline if isinstance(outline[0], list) else [outline]))
    if entry.get("keypoints") and not entry.get("bbox"):
        return shapes.point(label)
    x, y, across, down = map(float, entry["bbox"])
    return shapes.box(label, x, y, across, down)


def _cover(runs: Array, stated: Size, size: Size) -> Array:
    require_size(stated, size)
    return shapes.from_runs(runs, size[0] * size[1]).reshape(size).T


def _unpacked(text: str) -> list[int]:
    """Five bits to a character; from the fourth on, each run is relative to the last but one."""
    runs: list[int] = []
    value = shift = 0
    for code in text.encode():
        value, shift = value | ((code - 48) & 31) << shift, shift + 5
        if shift > 40:
            raise ValueError("a mask's counts are damaged")
        if not (code - 48) & 32:
            value -= ((code - 48) & 16) << (shift - 4)
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _packed(runs: list[int]) -> str:
    codes = bytearray()
    for index, run in enumerate(runs):
        value, more = run - (runs[index - 2] if index > 2 else 0), True
        while more:
            value, bits = divmod(value, 32)
            more = value != (-1 if bits & 16 else 0)
            codes.append(48 + bits + 32 * more)
    return codes.decode()


def write(file: IO[str], masks: Iterable[LabelMask], labels: list[str], boxes: bool) -> None:
    images, count = [], 0
    file.write('{"info": {}, "licenses": [], "annotations": [')
    for image_id, each in enumerate(masks, start=1):
        height, width = each.mask.shape
        images.append({"id": image_id, "file_name": each.name, "width": width, "height": height})
        for value, pixels in each.parts():
            count += 1
            box = shapes.bounds(pixels)
            entry: dict[str, Any] = {"id": count, "image_id": image_id, "category_id": value}
            entry |= {"iscrowd": 0, "bbox": box, "area": box[2] * box[3], "segmentation": []}
            if not boxes:
                counts = _packed(shapes.to_runs(pixels.T.ravel()))
                entry["segmentation"] = {"size": [height, width], "counts": counts}
                entry["area"] = int(np.count_nonzero(pixels))
            file.write(f"{',' if count > 1 else ''}\n{json.dumps(entry)}")
    categories = [{"id": value, "name": name} for value, name in enumerate(labels, start=1)]
    file.write(f'\n],\n"images": {json.dumps(images)},\n"categories": {json.dumps(categories)}}}\n')
