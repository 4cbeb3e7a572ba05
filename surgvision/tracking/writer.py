"""The output folder of `label` and `track`, written a frame at a time."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from surgvision.arrays import Array, Mask
from surgvision.formats.chunks import OVERLAYS, ChunkWriter, write_compact
from surgvision.formats.frames import Frame
from surgvision.formats.images import write_mask
from surgvision.formats.spreadsheet import as_text
from surgvision.tracking.motion import ToolTotals
from surgvision.tracking.poses import Pose

TRACKS, MASKS, SERIES = "tracks.csv", "masks", "series.json"
COLUMNS = (
    *("frame", "time_s", "tool", "tip_x", "tip_y", "angle_deg", "confidence", "area_px"),
    *("mask", "mask_value", "log_tip_x_mm", "log_tip_y_mm", "log_tip_z_mm"),
)
_SERIES_POINTS = 2000


@dataclass(frozen=True)
class TrackedFrame:
    frame: Frame
    poses: dict[int, Pose]
    logged_tips_mm: dict[int, Array]  # in the tracker's frame, for the tools whose sensor is valid

    def mask(self) -> Mask:
        mask = np.zeros(self.frame.size[::-1], np.uint8)
        for tool, pose in self.poses.items():
            (x, y), (height, width) = pose.corner, pose.pixels.shape
            np.copyto(mask[y : y + height, x : x + width], tool + 1, where=pose.pixels.view(bool))
        return mask


def write_tracks(
    folder: Path, frames: Iterable[TrackedFrame], count: int, names: list[str], *, masks: bool
) -> dict[str, Any]:
    """Writes everything but the report, and returns the facts for that. `names` may be empty."""

    def name(tool: int) -> str:
        return names[tool] if names else f"track{tool + 1}"

    overlays, totals = ChunkWriter(folder / OVERLAYS), _Totals(len(names))
    series: list[dict[str, Any]] = []
    if masks:
        (folder / MASKS).mkdir()
    with (folder / TRACKS).open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        for tracked in frames:
            table.writerows(_row(tracked, tool, name(tool)) for tool in tracked.poses)
            overlays.add(tracked.frame.index, [_overlay(*each) for each in tracked.poses.items()])
            if masks:
                write_mask(folder / MASKS / f"{tracked.frame.stem}.png", tracked.mask())
            if totals.frames % (count // _SERIES_POINTS + 1) == 0:
                series.append(_series_point(tracked))
            totals.add(tracked)
    overlays.flush()
    write_compact(folder / SERIES, series)
    tools = [{"name": name(tool), **totals.tools[tool].summary()} for tool in sorted(totals.tools)]
    return {"frames": totals.frames, "tools": tools}


class _Totals:
    def __init__(self, tool_count: int) -> None:
        self.tools = defaultdict(ToolTotals, {tool: ToolTotals() for tool in range(tool_count)})
        self.frames = 0
        self._previous: TrackedFrame | None = None

    def add(self, tracked: TrackedFrame) -> None:
        time_s = tracked.frame.time_s
        elapsed_s = time_s - self._previous.frame.time_s if self._previous else 0.0
        for tool in self._previous.poses if self._previous and self.frames == 1 else ():
            self.tools[tool].time_in_view_s += elapsed_s  # the first frame lasts until the second
        for tool, pose in tracked.poses.items():
            self.tools[tool].frames += 1
            self.tools[tool].time_in_view_s += elapsed_s
            self.tools[tool].confidence_sum += pose.confidence
        for tool, totals in self.tools.items():
            totals.in_picture.add(
                time_s, tracked.poses[tool].bar[0, :2] if tool in tracked.poses else None
            )
            totals.in_tracker.add(time_s, tracked.logged_tips_mm.get(tool))
        self.frames, self._previous = self.frames + 1, tracked


def _row(tracked: TrackedFrame, tool: int, name: str) -> list[str | int]:
    frame, pose, tip_mm = tracked.frame, tracked.poses[tool], tracked.logged_tips_mm.get(tool)
    return [
        *(frame.index, f"{frame.time_s:.4f}", as_text(name)),
        *(f"{value:.2f}" for value in (*pose.bar[0, :2], pose.angle_deg)),
        *(f"{pose.confidence:.3f}", pose.area_px, as_text(f"{frame.stem}.png"), tool + 1),
        *(["", "", ""] if tip_mm is None else [f"{value:.2f}" for value in tip_mm]),
    ]


def _overlay(tool: int, pose: Pose) -> dict[str, Any]:
    tip, base = pose.bar[:, :2].round(1).tolist()
    outlines = [cv2.approxPolyDP(each, 0.8, closed=True).ravel().tolist() for each in pose.outlines]
    return {"tool": tool, "tip": tip, "base": base, "outlines": outlines}


def _series_point(tracked: TrackedFrame) -> dict[str, Any]:
    return {
        "frame": tracked.frame.index,
        "time_s": tracked.frame.time_s,
        "tips_px": {
            tool: pose.bar[0, :2].round(1).tolist() for tool, pose in tracked.poses.items()
        },
        "tips_mm": {tool: tip.round(1).tolist() for tool, tip in tracked.logged_tips_mm.items()},
    }
