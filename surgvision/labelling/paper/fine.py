"""Fine seeds: the straight edges within a sector that run the way the logged tool does."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from surgvision.arrays import Array, Image, Size
from surgvision.geometry.bars import angle_deg
from surgvision.labelling.paper.coarse import CoarseSeeds

HALF_ANGLE_DEG = 20.0  # the paper's 8.4° of error, four times its spread, and a shaft's taper
_CLUSTER_DEG = 12.0
# Shares of the picture's diagonal.
_TIP_ERROR, _SHORTEST_LINE, _LONGEST_GAP, _SEED_WIDTH = 0.04, 0.025, 0.02, 0.02


@dataclass(frozen=True)
class FineSeeds:
    sector: Array  # (height, width) bool
    lines: Array  # (n, 4): x and y of both ends
    kept: Array  # (n,) bool: the lines of the tool's own cluster

    def foreground(self) -> Array:
        drawn = np.zeros(self.sector.shape, np.uint8)
        width = max(1, round(_SEED_WIDTH * math.hypot(*drawn.shape)))
        cv2.polylines(drawn, list(self.lines[self.kept].reshape(-1, 2, 2)), False, 1, width)
        return np.asarray(drawn.view(bool) & self.sector)


def find_edges(image: Image) -> tuple[Image, Array]:
    """The smoothed picture, and its edges."""
    smooth = cv2.bilateralFilter(image, 9, 40, 5)
    # A dark shaft on dark tissue is faint, and the feature map weeds out what else this finds.
    return smooth, cv2.Canny(smooth, 3, 9)


def fine_seeds(edges: Array, seeds: CoarseSeeds) -> FineSeeds:
    diagonal = math.hypot(*edges.shape)
    sector = _sector(seeds, (edges.shape[1], edges.shape[0]))
    shortest = _SHORTEST_LINE * diagonal
    found = cv2.HoughLinesP(
        edges * sector, 1, np.pi / 180, int(0.8 * shortest), None, shortest, _LONGEST_GAP * diagonal
    )
    lines = np.zeros((0, 4), np.int32) if found is None else found.reshape(-1, 4)
    return FineSeeds(sector, lines, _own_cluster(lines, float(angle_deg(seeds.bar))))


def _sector(seeds: CoarseSeeds, size: Size) -> Array:
    """It opens from the second seed back over the tool.

    Where that seed is too near the tip for the sector to hold the tool's width and the tip's error,
    its sides move out until they do.
    """
    back = np.radians(angle_deg(seeds.bar) + 180)
    y, x = np.indices(size[::-1], np.float32) - seeds.point[::-1, None, None]
    along, across = x * np.cos(back) + y * np.sin(back), np.abs(y * np.cos(back) - x * np.sin(back))
    slope, tip_px = math.tan(math.radians(HALF_ANGLE_DEG)), math.dist(seeds.point, seeds.bar[0, :2])
    error_px = _TIP_ERROR * math.hypot(*size)
    margin_px = max(0, seeds.bar[:, 2].max() + error_px - slope * tip_px)
    return np.asarray((along > min(0, tip_px - error_px)) & (across < slope * along + margin_px))


def _own_cluster(lines: Array, logged_deg: float) -> Array:
    """Of the clusters by orientation that the log's error allows, the one with the most line."""
    run = (lines[:, 2:] - lines[:, :2]).astype(float)
    turns_deg = (np.degrees(np.arctan2(run[:, 1], run[:, 0])) - logged_deg + 90) % 180 - 90
    if len(lines) < 2:
        return np.asarray(np.abs(turns_deg) <= HALF_ANGLE_DEG)
    clusters = fcluster(linkage(turns_deg[:, None], "average"), _CLUSTER_DEG, "distance") - 1
    middles_deg = np.bincount(clusters, turns_deg) / np.bincount(clusters)
    lengths = np.bincount(clusters, np.hypot(*run.T)) * (np.abs(middles_deg) <= HALF_ANGLE_DEG)
    return np.asarray((clusters == lengths.argmax()) & lengths.any())
