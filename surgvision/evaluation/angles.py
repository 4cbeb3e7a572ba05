"""How far each way of tracking turns from the line through a reference mask."""

import csv
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import cv2
import numpy as np

from surgvision.arrays import Array, Mask
from surgvision.tracking.poses import pose_of
from surgvision.tracking.writer import TIPS, TRACKS

WAYS = {"vision": "angle_deg", "fusion": "fused_angle_deg", "log": "log_angle_deg"}
Rows = dict[int, dict[str, str]]  # of one frame, by the tool's value in the mask


def read_angles(output: Path, stems: Collection[str]) -> dict[str, Rows]:
    by_stem: dict[str, Rows] = defaultdict(dict)
    by_tool = {}
    for row in _rows(output / TRACKS):
        # A name that could start a formula was written with an apostrophe before it.
        for stem in {Path(row["mask"]).stem, Path(row["mask"].removeprefix("'")).stem}:
            if stem in stems:
                by_stem[stem][int(row["mask_value"])] = by_tool[row["frame"], row["tool"]] = row
    for row in _rows(output / TIPS):
        by_tool.get((row["frame"], row["tool"]), {}).update(row)
    return by_stem


def angle_errors(found: Mask, marked: Mask, rows: Rows) -> Iterator[dict[str, float]]:
    """For each marked tool that was found, and is long enough to have a direction."""
    for tool in _tools(marked, is_one=len(rows) < 2):
        line = pose_of(255 * tool.view(np.uint8), (tool.shape[1], tool.shape[0]), np.ones(2))
        overlaps = np.bincount(found[tool], minlength=2)[1:]
        row = rows.get(int(overlaps.argmax()) + 1) if overlaps.any() else None
        if line and row and np.linalg.norm(np.diff(line.bar[:, :2], axis=0)) >= 4 * line.bar[0, 2]:
            yield {
                way: abs((float(row[column]) - line.angle_deg + 90) % 180 - 90)
                for way, column in WAYS.items()
                if row.get(column)
            }


def _tools(marked: Mask, is_one: bool) -> list[Array]:
    """A reference that gives every tool one value is told apart by its pieces."""
    values = np.flatnonzero(np.bincount(marked.ravel())[1:]) + 1
    if len(values) != 1 or is_one:
        return [marked == value for value in values]
    count, pieces = cv2.connectedComponents(marked)
    return [pieces == piece for piece in range(1, count)]


def _rows(path: Path) -> Iterator[dict[str, str]]:
    if path.is_file():
        with path.open(newline="", encoding="utf-8") as file:
            yield from csv.DictReader(file)
