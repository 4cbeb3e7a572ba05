"""The VGG Image Annotator, versions 1 and 2: JSON exports, project files and CSV."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np

from surgvision.arrays import Array
from surgvision.formats.annotations import shapes
from surgvision.formats.annotations.model import (
    UNNAMED,
    AnnotatedImage,
    LabelMask,
    Region,
    drawn,
)
from surgvision.formats.annotations.places import at

CSV_HEADER = re.compile(r"(?im)^.*?([,;\t])[ \"]*region_shape_attributes.*$")
_LABEL_KEYS = ("label", "tool", "instrument", "class", "category", "name", "type", "object")


def read_json(document: dict[str, Any]) -> list[AnnotatedImage]:
    images = []
    for key, entry in document.get("_via_img_metadata", document).items():
        with at(key):
            regions = entry["regions"]
            listed = regions.values() if isinstance(regions, dict) else regions  # version 1 or 2
            found = [
                _region(each["shape_attributes"], each.get("region_attributes", {}))
                for each in listed
                if each and each["shape_attributes"]
            ]
            images.append(drawn(str(entry["filename"]), None, found))
    return images


def read_csv(text: str, header: re.Match[str]) -> list[AnnotatedImage]:
    csv.field_size_limit(2**31 - 1)  # one cell holds a whole polygon
    rows = csv.reader(io.StringIO(text[header.start() :]), delimiter=header[1])
    names = [name.strip("# \xa0").lower() for name in next(rows)]
    lines_above = text.count("\n", 0, header.start())
    regions: dict[str, list[Region]] = defaultdict(list)
    for row in rows:
        cells = dict(zip(names, map(str.strip, row), strict=False))
        if any(cell.startswith("{") for cell in cells.values()):
            with at(f"line {lines_above + rows.line_num}"):
                found = regions[cells["filename"]]
                if shape := json.loads(cells["region_shape_attributes"] or "{}"):
                    found.append(_region(shape, json.loads(cells["region_attributes"] or "{}")))
    return [drawn(name, None, found) for name, found in regions.items()]


def _region(shape: dict[str, Any], attributes: dict[str, Any]) -> Region:
    def numbers(*keys: str) -> Iterator[float]:
        return (float(shape[key]) for key in keys)

    label = _label(attributes)
    match shape["name"].strip().lower():
        case "polygon" | "polyline":  # people outline objects with either
            corners = zip(shape["all_points_x"], shape["all_points_y"], strict=True)
            return shapes.polygon(label, list(corners))
        case "rect":
            return shapes.box(label, *numbers("x", "y", "width", "height"))
        case "circle":
            return shapes.ellipse(label, *numbers("cx", "cy", "r", "r"))
        case "ellipse":
            x, y, rx, ry = numbers("cx", "cy", "rx", "ry")
            return shapes.ellipse(label, x, y, rx, ry, float(shape.get("theta", 0)))
        case "point":
            return shapes.point(label)
    raise ValueError(f"“{shape['name']}” is not one of VIA's shapes")


def _label(attributes: dict[str, Any]) -> str:
    """VIA has no labels, only attributes that each project names for itself."""
    values = {
        key.lower(): " ".join(name for name, is_ticked in value.items() if is_ticked)
        if isinstance(value, dict)
        else " ".join(str(value).split())
        for key, value in attributes.items()
    }
    return next(filter(None, [*map(values.get, _LABEL_KEYS), *values.values()]), UNNAMED)


def write(file: IO[str], masks: Iterable[LabelMask], labels: list[str], boxes: bool) -> None:
    """Version 2's JSON export. A size of -1 is how VIA names a file that it finds by path."""
    file.write("{")
    for index, each in enumerate(masks):
        regions = [
            {"shape_attributes": shape, "region_attributes": {"label": labels[value - 1]}}
            for value, pixels in each.parts()
            for shape in ([_rect(pixels)] if boxes else map(_polygon, shapes.outlines(pixels)))
        ]
        entry = {"filename": each.name, "size": -1, "regions": regions, "file_attributes": {}}
        file.write(f"{',' if index else ''}\n{json.dumps(f'{each.name}-1')}:{json.dumps(entry)}")
    file.write("\n}\n")


def _rect(pixels: Array) -> dict[str, Any]:
    x, y, width, height = shapes.bounds(pixels)
    return {"name": "rect", "x": x, "y": y, "width": width, "height": height}


def _polygon(ring: Array) -> dict[str, Any]:
    xs, ys = np.transpose(ring).tolist()
    return {"name": "polygon", "all_points_x": xs, "all_points_y": ys}
