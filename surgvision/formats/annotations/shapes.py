"""Shapes to pixels and back.

As in VIA, COCO and CVAT, the top left pixel reaches from 0 to 1. A shape covers a pixel if it
holds the pixel's centre.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np

from surgvision.arrays import Array, Size
from surgvision.formats.annotations.model import Region

_FARTHEST_PX = 1e6
_MOST_CROSSINGS = 2**24


def polygon(label: str, *rings: Any) -> Region:
    """Each ring is x, y, x, y, … or a list of points, and need not be closed."""
    return Region(label, "outline", partial(_fill, [_points(ring) for ring in rings]))


def box(label: str, x: float, y: float, width: float, height: float, turn_rad: float = 0) -> Region:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [width / 2, height / 2]
    ring = _placed(corners, x + width / 2, y + height / 2, turn_rad)
    return Region(label, "box", partial(_fill, [_points(ring)]))


def ellipse(label: str, x: float, y: float, rx: float, ry: float, turn_rad: float = 0) -> Region:
    around = np.radians(np.arange(0, 360, 2))
    ring = np.column_stack([rx * np.cos(around), ry * np.sin(around)])
    return polygon(label, _placed(ring, x, y, turn_rad))


def point(label: str) -> Region:
    return Region(label, "point", partial(_fill, []))


def from_runs(runs: Array, pixels: int) -> Array:
    """Lengths that alternate between outside and inside, as one row of pixels."""
    if runs.min(initial=0) < 0 or runs.max(initial=0) > pixels or runs.sum() != pixels:
        raise ValueError("a mask's run lengths do not add up to its size")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs)


def to_runs(row: Array) -> list[int]:
    changes = np.flatnonzero(np.diff(row, prepend=False))
    return list(np.diff(changes, prepend=0, append=len(row)).tolist())


def bounds(pixels: Array) -> tuple[int, int, int, int]:
    """x, y, width and height."""
    x, y, width, height = cv2.boundingRect(pixels.view(np.uint8))
    return x, y, width, height


def outlines(pixels: Array) -> Iterator[Array]:
    """One ring for each piece, which fills back to exactly its pixels. A slit leads to a hole."""
    from skimage.measure import find_contours

    x, y, width, height = bounds(pixels)
    cut = pixels[y : y + height, x : x + width].astype(np.uint8)
    count, pieces, boxes, _ = cv2.connectedComponentsWithStats(cut, connectivity=8)
    for piece, (left, top, across, down, _) in enumerate(boxes[1:count], start=1):
        alone = np.pad(pieces[top : top + down, left : left + across] == piece, 1)
        # These contours pass 0.35 px or more from every pixel's centre, so 0.3 px moves none.
        ring, *holes = (
            cv2.approxPolyDP(contour[1:, ::-1].astype(np.float32), 0.3, closed=True)[:, 0]
            for contour in find_contours(alone, 0.5, fully_connected="high")
        )
        for hole in holes:
            nearest = np.linalg.norm(ring - hole[0], axis=1).argmin()
            ring = np.concatenate([ring[: nearest + 1], hole, hole[:1], ring[nearest:]])
        yield ring + np.array([x + left - 0.5, y + top - 0.5])


def _points(ring: Any) -> Array:
    numbers = np.array(ring, float)
    if numbers.size % 2 or not (np.abs(numbers) < _FARTHEST_PX).all():
        raise ValueError("a shape's coordinates are not pairs of pixel positions")
    return numbers.reshape(-1, 2)


def _placed(ring: Array, x: float, y: float, turn_rad: float) -> Array:
    cos, sin = np.cos(turn_rad), np.sin(turn_rad)
    return np.asarray(ring @ [[cos, sin], [-sin, cos]] + [x, y])


def _fill(rings: list[Array], size: Size) -> Array:
    """By the even-odd rule. OpenCV's fill would add the pixels that an edge only touches."""
    covered = np.zeros(size[::-1], bool)
    for ring in rings:
        edges = np.stack([ring, np.roll(ring, -1, axis=0)], axis=1)
        # Top end first, so that both sides of a slit round alike.
        edges = np.where((edges[:, :1, 1:] > edges[:, 1:, 1:]), edges[:, ::-1], edges)
        first, last = np.ceil(edges[..., 1] - 0.5).clip(0, size[1]).astype(int).T
        counts = last - first
        if counts.sum() > _MOST_CROSSINGS:
            raise ValueError("a polygon has too many long edges to be an outline")
        rows = np.arange(counts.sum()) + np.repeat(last - counts.cumsum(), counts)
        (x1, y1), (x2, y2) = np.repeat(edges, counts, axis=0).transpose(1, 2, 0)
        columns = np.ceil(x1 + (rows + 0.5 - y1) / (y2 - y1) * (x2 - x1) - 0.5)
        crossings = np.zeros((size[1], size[0] + 1), bool)
        np.logical_xor.at(crossings, (rows, columns.clip(0, size[0]).astype(int)), True)
        band = slice(first.min(initial=size[1]), last.max(initial=0))
        covered[band] |= np.logical_xor.accumulate(crossings[band, :-1], axis=1)
    return covered
