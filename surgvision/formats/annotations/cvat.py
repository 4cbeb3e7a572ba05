"""CVAT's XML 1.1, for images and for video."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from surgvision.arrays import Array, Size
from surgvision.formats.annotations import shapes
from surgvision.formats.annotations.model import AnnotatedImage, LabelMask, Region, drawn
from surgvision.formats.annotations.places import at

_AREAS = ("box", "polygon", "polyline", "ellipse", "mask")
_MARKS = ("points", "skeleton", "cuboid")


def read(root: Element) -> tuple[list[AnnotatedImage], list[str]]:
    images = []
    for image in root.iterfind("image"):
        with at(image.get("name", "an image")):
            size = (int(image.attrib["width"]), int(image.attrib["height"]))
            regions = [_region(shape, shape.attrib["label"]) for shape in _stacked(image)]
            images.append(drawn(image.attrib["name"], size, regions))
    labels = [name.text or "" for name in root.iterfind("meta/*/labels/label/name")]
    return images + list(_tracked_frames(root)), labels


def _tracked_frames(root: Element) -> Iterator[AnnotatedImage]:
    """CVAT writes out every frame of a track, the interpolated ones too."""
    tracks = root.findall("track")
    if len({track.get("task_id") for track in tracks}) > 1:
        raise ValueError("it holds the tracks of several videos. Export one task at a time")
    frames: dict[int, list[Element]] = defaultdict(list)
    for track in tracks:
        with at(f"track {track.get('id')}"):
            for shape in track:
                if "frame" in shape.attrib and shape.get("outside") != "1":
                    shape.set("label", track.attrib["label"])
                    frames[int(shape.attrib["frame"])].append(shape)
    with at("original_size"):
        width, height = (
            int(root.findtext(f"meta//original_size/{side}") or 0) for side in ("width", "height")
        )
    for number, found in sorted(frames.items()):
        with at(f"frame {number}"):
            regions = [_region(shape, shape.attrib["label"]) for shape in _stacked(found)]
        yield drawn(f"frame_{number:06d}", (width, height) if width else None, regions)


def _stacked(elements: Iterable[Element]) -> list[Element]:
    found = [each for each in elements if each.tag in _AREAS + _MARKS]
    return sorted(found, key=lambda each: int(each.get("z_order", 0)))


def _region(shape: Element, label: str) -> Region:
    def numbers(*keys: str) -> list[float]:
        return [float(shape.attrib[key]) for key in keys]

    turn_rad = math.radians(float(shape.get("rotation", 0)))
    match shape.tag:
        case "box":
            left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
            return shapes.box(label, left, top, right - left, bottom - top, turn_rad)
        case "polygon" | "polyline":
            return shapes.polygon(label, re.split("[,;]", shape.attrib["points"].strip("; ")))
        case "ellipse":
            x, y, rx, ry = numbers("cx", "cy", "rx", "ry")
            return shapes.ellipse(label, x, y, rx, ry, turn_rad)
        case "mask":
            runs = np.array(shape.attrib["rle"].split(","), np.int64)
            place = [round(number) for number in numbers("left", "top", "width", "height")]
            return Region(label, "outline", partial(_cover, runs, place))
    return shapes.point(label)


def _cover(runs: Array, place: list[int], size: Size) -> Array:
    left, top, width, height = place
    if min(place) < 0 or left + width > size[0] or top + height > size[1]:
        raise ValueError("a mask reaches outside the picture")
    covered = np.zeros(size[::-1], bool)
    pixels = shapes.from_runs(runs, width * height).reshape(height, width)
    covered[top : top + height, left : left + width] = pixels
    return covered


def write(file: IO[str], masks: Iterable[LabelMask], labels: list[str], boxes: bool) -> None:
    meta = Element("meta")
    listed = SubElement(SubElement(meta, "task"), "labels")
    for name in labels:
        label = SubElement(listed, "label")
        SubElement(label, "name").text = name
        SubElement(label, "attributes")
    file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n')
    file.write(tostring(meta, "unicode") + "\n")
    for index, each in enumerate(masks):
        height, width = each.mask.shape
        stem = each.name.partition(".")[0]  # CVAT places a video's frames by this id
        number = int(stem) if stem.isdecimal() else index
        image = _element("image", id=number, name=each.name, width=width, height=height)
        image.extend(_shape(labels[value - 1], pixels, boxes) for value, pixels in each.parts())
        file.write(tostring(image, "unicode") + "\n")
    file.write("</annotations>\n")


def _shape(label: str, pixels: Array, as_box: bool) -> Element:
    x, y, width, height = shapes.bounds(pixels)
    common = {"label": label, "source": "auto", "occluded": 0, "z_order": 0}
    if as_box:
        return _element("box", **common, xtl=x, ytl=y, xbr=x + width, ybr=y + height)
    rle = ", ".join(map(str, shapes.to_runs(pixels[y : y + height, x : x + width].ravel())))
    return _element("mask", **common, rle=rle, left=x, top=y, width=width, height=height)


def _element(tag: str, **attributes: object) -> Element:
    return Element(tag, {key: str(value) for key, value in attributes.items()})
