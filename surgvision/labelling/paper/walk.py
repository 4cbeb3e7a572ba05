"""From seeds to a mask: refinement by the feature map, the random walker and the CRF."""

import math
import warnings
from dataclasses import dataclass

import cv2
import numpy as np
from skimage.segmentation import random_walker

from surgvision.arrays import Array, Image, Mask
from surgvision.geometry.bars import outside_px
from surgvision.labelling.paper.coarse import CoarseSeeds
from surgvision.labelling.paper.fine import FineSeeds, find_edges, fine_seeds
from surgvision.segmentation.crf import dense_crf

UNSEEDED, BACKGROUND = 0, 1  # and tool k, from 0, is 2 + k
_BETA = 300
_TRUST = 0.7  # that the CRF has in the walker. With much more it changes nothing
_MARGIN_PX = 24  # of background around the tools, for the CRF to learn its colours from


@dataclass(frozen=True)
class Cues:
    """Everything about a frame that does not depend on the two thresholds."""

    image: Image
    smooth: Image
    edges: Array
    feature_map: Array  # the probability of tool, from 0 to 1
    coarse: dict[int, CoarseSeeds]
    fine: dict[int, FineSeeds]

    @classmethod
    def of(cls, image: Image, probability: Array, coarse: dict[int, CoarseSeeds]) -> "Cues":
        smooth, edges = find_edges(image)
        feature_map = cv2.resize(probability, edges.shape[::-1]).astype(np.float32) / 255
        fine = {tool: fine_seeds(edges, seeds) for tool, seeds in coarse.items()}
        return cls(image, smooth, edges, feature_map, coarse, fine)


@dataclass(frozen=True)
class Walk:
    seeds: Array
    walked: Mask
    mask: Mask  # after the CRF


def walk(cues: Cues, theta_f: float, theta_b: float) -> Walk:
    seeds = refined_seeds(cues, theta_f, theta_b)
    walked, mask = np.zeros_like(seeds), np.zeros_like(seeds)
    if not (seeds > BACKGROUND).any():
        return Walk(seeds, walked, mask)
    # Outside this box every pixel is a background seed, so leaving it out changes nothing.
    x, y, width, height = cv2.boundingRect((seeds != BACKGROUND).view(np.uint8))
    left, top = max(x - _MARGIN_PX, 0), max(y - _MARGIN_PX, 0)
    box = np.s_[top : y + height + _MARGIN_PX, left : x + width + _MARGIN_PX]
    values = np.unique(seeds[box][seeds[box] > UNSEEDED]) - BACKGROUND
    chances = _random_walk(cues.smooth[box], seeds[box], values)
    walked[box] = values[chances.argmax(axis=0)]
    labelled = np.where(walked[box] == values[:, None, None], _TRUST, 1 - _TRUST)
    mask[box] = values[
        dense_crf(cues.image[box], labelled, math.hypot(*seeds.shape)).argmax(axis=0)
    ]
    return Walk(seeds, walked, mask)


def refined_seeds(cues: Cues, theta_f: float, theta_b: float) -> Array:
    """A tool keeps its fine seeds where F > θf. The background gains every pixel where F < θb."""
    seeds = np.full(cues.edges.shape, BACKGROUND, np.uint8)
    for fine in cues.fine.values():
        seeds[fine.sector & (cues.feature_map >= theta_b)] = UNSEEDED
    bars = np.array([each.bar for each in cues.coarse.values()])
    for place, (tool, fine) in enumerate(cues.fine.items()):
        y, x = np.nonzero(fine.foreground() & (cues.feature_map > theta_f))
        # Sectors overlap, so a line belongs to the tool that is logged nearest to it.
        is_own = outside_px(bars, np.column_stack([x, y])).argmin(axis=0) == place
        seeds[y[is_own], x[is_own]] = BACKGROUND + 1 + tool
    return seeds


def _random_walk(image: Image, seeds: Array, values: Array) -> Array:
    """(values, height, width): the chance that a walk from each pixel first meets each seed."""
    if len(values) < 2 or seeds.all():
        return np.asarray((seeds == values[:, None, None] + BACKGROUND) | (len(values) < 2))
    numbered = (np.searchsorted(values, seeds.astype(int) - BACKGROUND) + 1) * (seeds > UNSEEDED)
    with warnings.catch_warnings(action="ignore"):  # of probabilities a rounding error above 1
        return random_walker(
            image / 255, numbered, _BETA, "bf", return_full_prob=True, channel_axis=-1
        )
