"""What a report says of each tool, gathered frame by frame."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from surgvision.tracking.motion import (
    IDLE_DIAGONALS_S,
    IDLE_MM_S,
    SMOOTHING_S,
    Trace,
    both_hands,
)
from surgvision.tracking.tracked import TrackedFrame


class _ToolTotals:
    def __init__(self) -> None:
        self.frames, self.time_in_view_s, self.confidence = 0, 0.0, 0.0
        self.states: Counter[str] = Counter()
        self.traces = {"px": Trace(2), "mm": Trace(3)}


class Totals:
    def __init__(self, logged_tools: int) -> None:
        self.frames = 0
        self._unit = "mm" if logged_tools else "px"
        self._tools = defaultdict(_ToolTotals, {k: _ToolTotals() for k in range(logged_tools)})
        self._previous: TrackedFrame | None = None

    def add(self, tracked: TrackedFrame) -> None:
        time_s = tracked.frame.time_s
        elapsed_s = time_s - self._previous.frame.time_s if self._previous else 0.0
        for tool in self._previous.poses if self._previous and self.frames == 1 else ():
            self._tools[tool].time_in_view_s += elapsed_s  # the first frame lasts until the second
        for tool, seen in tracked.poses.items():
            self._tools[tool].frames += 1
            self._tools[tool].time_in_view_s += elapsed_s
            self._tools[tool].confidence += seen.confidence
        for tool, totals in self._tools.items():
            pose, tip = tracked.poses.get(tool), tracked.tips.get(tool)
            totals.traces["px"].add(time_s, pose.bar[0, :2] if pose else None)
            totals.traces["mm"].add(time_s, tip.position_mm if tip else None)
            totals.states[tip.state if tip else "absent"] += 1
        self.frames, self._previous = self.frames + 1, tracked

    def facts(self, name: Callable[[int], str]) -> dict[str, Any]:
        last = self._previous.frame if self._previous else None
        duration_s = last.time_s if last else 0.0
        idle = {"mm": IDLE_MM_S, "px": IDLE_DIAGONALS_S * math.hypot(*last.size) if last else 0}
        numbers, tools = sorted(self._tools), []
        for tool in numbers:
            totals = self._tools[tool]
            metrics = {
                unit: trace.motion().metrics(idle[unit], duration_s)
                for unit, trace in totals.traces.items()
            }
            tools.append(
                {
                    "name": name(tool),
                    "frames": totals.frames,
                    "time_in_view_s": round(totals.time_in_view_s, 2),
                    **{f"path_{unit}": each and each["path"] for unit, each in metrics.items()},
                    "confidence": round(totals.confidence / totals.frames, 3)
                    if totals.frames
                    else None,
                    "states": {key: totals.states[key] for key in ("seen", "fused", "predicted")},
                    "motion": metrics[self._unit],
                }
            )
        motions = [self._tools[tool].traces[self._unit].motion() for tool in numbers]
        if hands := both_hands(motions, idle[self._unit]):
            hands["tools"] = [tools[index]["name"] for index in hands["tools"]]
        motion = {
            "unit": self._unit,
            "includes_camera_motion": self._unit == "px",
            "smoothing_s": SMOOTHING_S,
            "idle_below": round(idle[self._unit], 1),
            "both_hands": hands,
        }
        return {"frames": self.frames, "tools": tools, "motion": motion}
