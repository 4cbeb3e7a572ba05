"""Connected stretches of tool pixels, and where they come into the picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from surgvision.arrays import Array
from surgvision.geometry.bars import outside_px
from surgvision.tracking.view import View

_SPECK = 0.0003  # of the picture's area
_EDGE = 0.025  # of its diagonal
_TURNS = np.radians(np.arange(0, 360, 3))
_DIRECTIONS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]).astype(np.float32)


@dataclass(frozen=True)
class Blob:
    pixels: Array  # (n, 2) x and y
    sample: Array  # a few hundred of them
    at_edge: Array  # those of the sample that lie at the edge of the view

    @classmethod
    def of(cls, pixels: Array, view: View) -> "Blob":
        sample = pixels[:: len(pixels) // 400 + 1].astype(np.float32)
        return cls(pixels, sample, sample[view.depth(sample) < _EDGE * view.diagonal])

    @property
    def entry(self) -> Array | None:
        return self.at_edge.mean(axis=0) if len(self.at_edge) else None


def find_blobs(probability: Array, view: View) -> list[Blob]:
    """Largest first."""
    found = (probability > 127).view(np.uint8)
    blobs = []
    for outline in cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        inside = np.zeros((height, width), np.uint8)
        cv2.drawContours(inside, [outline], 0, 1, cv2.FILLED, offset=(-x, -y))
        pixels = cv2.findNonZero(inside).reshape(-1, 2) + np.array([x, y], np.int32)
        if len(pixels) >= _SPECK * probability.size:
            blobs.append(Blob.of(pixels, view))
    return sorted(blobs, key=lambda blob: -len(blob.pixels))


def untangle(blob: Blob, view: View) -> list[Blob]:
    """One for each shaft, where several come in at different places and meet."""
    if len(entries := _entries(blob.at_edge, view)) < 2:
        return [blob]
    bars = np.stack([_shaft_from(entry, blob.sample) for entry in entries])
    inside = outside_px(bars, blob.sample) < 0
    # A single tool that crosses a corner has two entries too, but both lead along the same shaft.
    bars = bars[(inside & (inside.sum(axis=0) == 1)).mean(axis=1) > 0.2]
    if len(bars) < 2:
        return [blob]
    nearest = outside_px(bars, blob.pixels.astype(np.float32)).argmin(axis=0)
    return [Blob.of(blob.pixels[nearest == index], view) for index in range(len(bars))]


def _entries(at_edge: Array, view: View) -> list[Array]:
    if len(at_edge) < 6:
        return []
    x, y = (at_edge - view.centre).T
    ring = at_edge[np.argsort(np.arctan2(y, x))]
    steps = np.linalg.norm(ring - np.roll(ring, 1, axis=0), axis=1)
    starts = np.flatnonzero(steps > 3 * _EDGE * view.diagonal)
    if len(starts) < 2:
        return []
    groups = np.split(np.roll(ring, -starts[0], axis=0), starts[1:] - starts[0])
    return [group for group in groups if len(group) >= 3]


def _shaft_from(entry: Array, points: Array) -> Array:
    """The bar as wide as this entry that covers the most points."""
    base = entry.mean(axis=0)
    normals = _DIRECTIONS[:, ::-1] * [1, -1]
    radius = np.ptp(entry @ normals.T, axis=0).max() / 2 + 1
    along, across = _DIRECTIONS @ (points - base).T, np.abs(normals @ (points - base).T)
    covered = (1 - (across / radius) ** 2).clip(min=0) * (along > 0)
    best = covered.sum(axis=1).argmax()
    length = along[best, covered[best] > 0].max(initial=1)
    return np.array([[*(base + length * _DIRECTIONS[best]), radius], [*base, radius]])
