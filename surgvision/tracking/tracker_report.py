"""How a tracker did in one recording: its clock, its steady error and its dropouts."""

from typing import Any

import numpy as np

from surgvision.arrays import Array
from surgvision.geometry.bars import angle_deg, is_seen, tip_gaps
from surgvision.geometry.clock import Clock
from surgvision.geometry.poses import Sensor
from surgvision.geometry.rig import Rig, SteadyError, TrackedTool, tip_and_axis

_LISTED_DROPOUTS = 20
_CLOCK_SOURCES = {
    "given": "as given",
    "found": "found from the tools' motion",
    "uncertain": "a guess: the tools move too little to tell",
}


def tracker_report(
    rig: Rig, clock: Clock, errors: list[SteadyError], times_s: Array, seen: Array
) -> dict[str, Any]:
    """`seen` is (n, tools, 2, 3): the bars found in the frames at `times_s`."""
    duration_s, log_times_s = float(times_s[-1]), clock.log_times_s(times_s)
    logged, corrected = rig.bars(log_times_s), rig.bars(log_times_s, errors)
    sensors = [("Scope", rig.scope), *((tool.name, tool.sensor) for tool in rig.tools)]
    return {
        "clock_offset_s": round(clock.offset_s, 3),
        "clock_drift_ppm": round(1e6 * clock.drift, 1),
        "clock_drift_s": round(clock.drift * duration_s, 3),
        "tracker_error": {
            tool.name: {
                "logged": _miss(seen[:, k], logged[:, k]),
                "corrected": _miss(seen[:, k], corrected[:, k]),
                "steady": _size(errors[k], tool, rig.camera_from_sensor(tool, log_times_s)),
            }
            for k, tool in enumerate(rig.tools)
            if (is_seen(seen[:, k]) & is_seen(logged[:, k]) & is_seen(corrected[:, k])).any()
        },
        "dropouts": [
            {"name": name, **_dropouts(sensor, clock, duration_s)} for name, sensor in sensors
        ],
    }


def describe(facts: dict[str, Any]) -> list[str]:
    source = _CLOCK_SOURCES[facts["clock_offset_source"]]
    lines = [f"Clock offset {facts['clock_offset_s']:.3f} s, {source}."]
    if facts["clock_drift_ppm"]:
        lines.append(f"The log's clock gains {facts['clock_drift_s']:+.2f} s over the video.")
    lines += [
        f"{name}: the log misses by {miss['logged']['tip_px']:.0f} px and "
        f"{miss['logged']['angle_deg']:.1f}°; less its steady error, by "
        f"{miss['corrected']['tip_px']:.0f} px and {miss['corrected']['angle_deg']:.1f}°."
        for name, miss in facts["tracker_error"].items()
    ]
    return lines + [
        f"{each['name']}: not valid for {each['total_s']:.1f} s (dropouts: {each['count']})."
        for each in facts["dropouts"]
        if each["count"]
    ]


def _miss(seen: Array, logged: Array) -> dict[str, float]:
    gaps = tip_gaps(seen, logged)
    turn_deg = np.abs((angle_deg(seen) - angle_deg(logged) + 180) % 360 - 180)
    return {
        "tip_px": round(float(np.nanmedian(np.linalg.norm(gaps, axis=1))), 1),
        "angle_deg": round(float(np.nanmedian(turn_deg)), 1),
    }


def _size(error: SteadyError, tool: TrackedTool, camera_from_sensor: Array) -> dict[str, float]:
    (tip_mm, axis), (true_tip_mm, true_axis) = (
        tip_and_axis(tool, camera_from_sensor, each) for each in (SteadyError(), error)
    )
    turn_deg = np.degrees(np.arccos((axis * true_axis).sum(axis=1).clip(max=1)))
    return {
        "tip_mm": round(float(np.nanmedian(np.linalg.norm(true_tip_mm - tip_mm, axis=1))), 1),
        "angle_deg": round(float(np.nanmedian(turn_deg)), 1),
    }


def _dropouts(sensor: Sensor, clock: Clock, duration_s: float) -> dict[str, Any]:
    """In the video's time. Where the log starts late or ends early, that is one too."""
    valid_s = clock.video_times_s(sensor.valid_spans_s()).clip(0, duration_s)
    gaps_s = np.concatenate([[0], valid_s.ravel(), [duration_s]]).reshape(-1, 2)
    gaps_s = gaps_s[np.ptp(gaps_s, axis=1) > 0.01]
    lengths_s = np.ptp(gaps_s, axis=1)
    return {
        "count": len(gaps_s),
        "total_s": round(float(lengths_s.sum()), 2),
        "longest_s": round(float(lengths_s.max(initial=0)), 2),
        "spans_s": gaps_s[np.sort(np.argsort(-lengths_s)[:_LISTED_DROPOUTS])].round(2).tolist(),
    }
