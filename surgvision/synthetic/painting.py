"""Painting tissue and tools."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from surgvision.arrays import Array, Image, Mask, Size

MARGIN = 40  # of spare tissue on each side, for the scope to drift over
_OPAQUE_SMOKE = 0.9


@dataclass(frozen=True)
class Look:
    shaft_grey: int
    end_grey: int = 170
    point: float = 0.3  # the width at the very end, as a share of the shaft's


FORCEPS = (Look(86), Look(48))
NEEDLE = Look(185, 185, 0.8)
PROBE = Look(60, 120, 0.85)  # as grey and as long as a tool, and never part of the truth


def paint_tissue(size: Size, rng: Generator) -> Array:
    width, height = size[0] + 2 * MARGIN, size[1] + 2 * MARGIN

    def noise(*scales: int) -> Array:
        layers = [
            cv2.resize(
                rng.normal(size=(cells, cells)), (width, height), interpolation=cv2.INTER_CUBIC
            )
            / cells**0.6
            for cells in scales
        ]
        total = np.sum(layers, axis=0)
        return np.asarray(total / total.std())[..., None]

    fat = (noise(4, 9, 30, 70) - 0.8).clip(0, 0.6) / 0.6
    tissue = (1 - fat) * ([172, 78, 74] + noise(5, 14, 50) * [12, 11, 9]) + fat * [222, 172, 104]
    for scales, thinness, depth in (((4, 9, 22), 18, 0.6), ((9, 20, 45), 14, 0.3)):
        vessel = depth * np.exp(-((thinness * noise(*scales)) ** 2)) * (1 - fat)
        tissue += vessel * ([112, 22, 40] - tissue)
    relief = np.gradient(noise(5, 11, 26)[..., 0], axis=0)[..., None]
    tissue *= 1 + 0.1 * relief / relief.std() + 0.02 * noise(160)
    highlights = (noise(25, 70, 140) + 0.5 * relief / relief.std() - 3).clip(0, 0.5) * 2
    return np.asarray(tissue + highlights * (255 - tissue), np.float32)


def paint_frame(
    tissue: Array,
    size: Size,
    drift_px: Array,
    bars: Array,
    rng: Generator,
    looks: Sequence[Look] = (),
    smoke: float = 0.0,
) -> tuple[Image, Mask]:
    """`looks` has one for each bar; without it all are forceps. `smoke` runs from 0 to 1."""
    centre = (tissue.shape[1] / 2 + drift_px[0], tissue.shape[0] / 2 + drift_px[1])
    image: Array = np.dstack([cv2.getRectSubPix(each, size, centre) for each in cv2.split(tissue)])
    y, x = np.indices(size[::-1], dtype=np.float32)
    mask = np.zeros(size[::-1], np.uint8)
    for index, bar in enumerate(bars):
        look = looks[index] if looks else FORCEPS[index % 2]
        if np.isfinite(bar).all():
            covered = _paint_tool(image, x, y, bar.astype(np.float32), look)
            mask[covered] = 0 if look is PROBE else index + 1
    image += smoke * (185 - image)
    light = 1.08 - ((x / size[0] - 0.5) ** 2 + (y / size[1] - 0.5) ** 2)
    grain = np.asarray(rng.standard_normal(size[::-1], np.float32))
    image = (image * light[..., None] + 1.5 * grain[..., None]).clip(0, 255).astype(np.uint8)
    return image, mask * (smoke < _OPAQUE_SMOKE)


def _paint_tool(image: Array, x: Array, y: Array, bar: Array, look: Look) -> Array:
    """A shaft with a tapering steel end. Returns where it lies."""
    (tip_x, tip_y, tip_radius), (run_x, run_y, widening) = bar[0], bar[1] - bar[0]
    length = np.hypot(run_x, run_y) + 1e-3
    along = ((x - tip_x) * run_x + (y - tip_y) * run_y) / length
    across = ((x - tip_x) * run_y - (y - tip_y) * run_x) / length * np.sign(run_x)
    taper = (look.point + along / (3.5 * tip_radius)).clip(look.point, 1)
    radius = (tip_radius + widening * (along / length).clip(0, 1.2)) * taper
    opacity = np.minimum(radius - np.abs(across) + 0.5, along + 0.5).clip(0, 1)
    covered = opacity > 0
    along, side = along[covered] / tip_radius, (across[covered] / radius[covered]).clip(-1, 1)
    teeth = 22 * np.sin(11 * along) * (along < 2.5)
    steel = look.end_grey + teeth - 90 * np.exp(-((8 * (along - 3.2)) ** 2))
    shade = np.where(along < 4.6, steel, look.shaft_grey) * (0.45 + 0.55 * np.sqrt(1 - side**2))
    colour = (shade + 85 * np.exp(-(((side - 0.35) / 0.16) ** 2)))[:, None] * [0.97, 1.0, 1.07]
    image[covered] += opacity[covered][:, None] * (colour - image[covered])
    return np.asarray(opacity > 0.5)
