"""A recording's log drawn on its video, so that a wrong calibration shows before any analysis."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from surgvision.arrays import Array
from surgvision.formats.chunks import CHUNK_FRAMES, OVERLAYS, ChunkWriter
from surgvision.formats.frames import resize
from surgvision.geometry.bars import corners, is_seen
from surgvision.geometry.clock import THUMBNAIL
from surgvision.geometry.poses import Sensor
from surgvision.geometry.rig import Rig, SteadyError, tip_and_axis
from surgvision.geometry.ultrasound import (
    TrackedProbe,
    distance_to_plane_mm,
    pixels_in_view,
    plane_outlines,
)
from surgvision.output import new_folder, write_report
from surgvision.progress import SILENT, Progress
from surgvision.proxy import TIMES
from surgvision.recording import Recording
from surgvision.tracking.alignment import rough_alignment, survey
from surgvision.ultrasound import open_probe

_MOST_SPANS = 1000
_PLANE = -1  # in place of a tool's number
Shape = dict[str, Any]


def preview(
    recording: Recording, proxy: Path, out: Path, progress: Progress = SILENT
) -> dict[str, Any]:
    """Draws the log as it was recorded, with no correction but the clock's. Returns the report."""
    times_s = np.fromfile(proxy / TIMES, "<f8")
    facts = {
        "frames": len(times_s),
        "duration_s": round(times_s[-1] + 1 / recording.video.rate, 3),
        "size": recording.video.size,
        "synthetic": recording.manifest.synthetic,
        "video": recording.manifest.video,
        "proxy": proxy.name,
    }
    with new_folder(out) as folder:
        if recording.rig:
            facts |= _draw_log(recording, times_s, folder, progress)
        return write_report(folder, "preview", facts)


def _draw_log(
    recording: Recording, times_s: Array, folder: Path, progress: Progress
) -> dict[str, Any]:
    offset_s, rig = recording.manifest.clock_offset_s, recording.rig
    assert rig
    if offset_s is None:
        frames = survey(recording.video, progress.stage("Lining up the log", 0, 0.9))
        moments, thumbnails = zip(
            *((each.time_s, resize(each.pixels((256, 192)), THUMBNAIL)) for each in frames),
            strict=True,
        )
        offset_s = rough_alignment(recording, np.array(moments), np.stack(thumbnails)).offset_s
    overlays, in_picture = ChunkWriter(folder / OVERLAYS), np.zeros(len(rig.tools))
    probe, parallel = open_probe(recording), Counter[int]()
    for start in range(0, len(times_s), 50 * CHUNK_FRAMES):
        log_times_s = times_s[start : start + 50 * CHUNK_FRAMES] + offset_s
        bars = rig.bars(log_times_s)
        in_picture += is_seen(bars).sum(axis=0)
        drawn = [list(_shapes(frame_bars)) for frame_bars in bars]
        if probe:
            _add_ultrasound(drawn, rig, probe, log_times_s)
        for index, shapes in enumerate(drawn, start):
            overlays.add(index, shapes)
            parallel.update(shape["tool"] for shape in shapes if "parallel" in shape)
    overlays.flush()

    def validity(name: str, sensor: Sensor) -> dict[str, Any]:
        spans_s = (sensor.valid_spans_s() - offset_s).clip(0, times_s[-1])
        spans_s = spans_s[spans_s[:, 1] > spans_s[:, 0]]
        share = np.ptp(spans_s, axis=1).sum() / max(times_s[-1], 1e-9)
        return {
            "name": name,
            "sensor": sensor.name,
            "valid": round(float(share), 3),
            "spans_s": _longest_gaps(spans_s).round(3).tolist(),
        }

    return {
        "clock_offset_s": round(offset_s, 3),
        "clock_offset_source": "rough" if recording.manifest.clock_offset_s is None else "given",
        "scope": validity("Scope", rig.scope),
        **({"probe": validity("Ultrasound probe", probe.sensor)} if probe else {}),
        "tools": [
            validity(tool.name, tool.sensor)
            | {"in_picture": round(float(in_picture[index]) / len(times_s), 3)}
            | ({"parallel": round(parallel[index] / len(times_s), 3)} if probe else {})
            for index, tool in enumerate(rig.tools)
        ],
    }


def _shapes(bars: Array) -> Iterator[Shape]:
    for tool in np.flatnonzero(is_seen(bars)).tolist():
        tip, base = bars[tool, :, :2].round(1).tolist()
        outline = corners(bars[tool]).round(1).ravel().tolist()
        yield {"tool": tool, "tip": tip, "base": base, "outlines": [outline]}


def _add_ultrasound(
    frames: list[list[Shape]], rig: Rig, probe: TrackedProbe, log_times_s: Array
) -> None:
    """The plane, and for each tool where its line meets it, or that the two are nearly parallel."""
    planes, meetings = probe.camera_from_image(rig, log_times_s), []
    for tool in rig.tools:
        tip_mm, axis = tip_and_axis(tool, rig.camera_from_sensor(tool, log_times_s), SteadyError())
        ahead_mm = distance_to_plane_mm(tip_mm, axis, planes)
        points_mm = tip_mm + np.where(np.isinf(ahead_mm), np.nan, ahead_mm)[:, None] * axis
        meetings.append((np.isinf(ahead_mm), pixels_in_view(rig, points_mm).round(1)))
    for index, rim in enumerate(plane_outlines(rig, planes).round(1)):
        for shape in frames[index]:
            is_parallel, points = meetings[shape["tool"]]
            if is_parallel[index]:
                shape["parallel"] = True
            elif np.isfinite(points[index, 0]):
                shape["meets"] = points[index].tolist()
        if len(rim := rim[np.isfinite(rim[:, 0])]) > 2:
            middle = rim.mean(axis=0).round(1).tolist()
            outlines = [rim.ravel().tolist()]
            frames[index].insert(
                0, {"tool": _PLANE, "tip": middle, "base": middle, "outlines": outlines}
            )


def _longest_gaps(spans_s: Array) -> Array:
    """The same spans, joined across the shortest gaps where there are too many to draw."""
    if len(spans_s) <= _MOST_SPANS:
        return spans_s
    kept = np.sort(np.argsort(spans_s[:-1, 1] - spans_s[1:, 0])[: _MOST_SPANS - 1])
    return np.column_stack([spans_s[np.r_[0, kept + 1], 0], spans_s[np.r_[kept, -1], 1]])
