"""A tool's tip in space, from the tracker and the picture together.

The camera and a tool's line in the picture span a plane, in which the real tool lies. So the
picture can move the logged tool sideways into that plane, and turn it there. It cannot say that a
tool is shorter than logged, because its end may be inside tissue or behind it.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from surgvision.arrays import Array
from surgvision.geometry.bars import angle_deg, is_elongated
from surgvision.geometry.rays import rays
from surgvision.geometry.rig import Rig
from surgvision.tracking.poses import Pose

State = Literal["seen", "fused", "predicted"]
_FOLLOW_S = 0.15  # how quickly the correction follows the picture
_FORGET_S = 5.0  # and how slowly it fades while the tool is hidden
_FURTHEST_MM, _FURTHEST_TURN = 15.0, math.sin(math.radians(25))  # or it is not the logged tool
_LONGEST_OVERSHOOT_MM = 5.0


@dataclass(frozen=True)
class Reading:
    """What the tracker says of every tool at one moment. NaN in a dropout."""

    tracker_from_camera: Array
    logged_tips_mm: Array  # (tools, 3) in the tracker's frame, as logged
    tips_mm: Array  # (tools, 3) in the camera's frame, less the steady error
    axes: Array  # likewise
    logged_bars: Array  # (tools, 2, 3) in the picture, as logged
    bars: Array  # less the steady error


@dataclass(frozen=True)
class Tip:
    state: State
    position_mm: Array | None = None  # in the tracker's frame
    hidden_mm: float | None = None  # from the visible end to the tip
    bar: Array | None = None  # the corrected tool in the picture, hidden part and all

    @property
    def angle_deg(self) -> float | None:
        return None if self.bar is None else float(angle_deg(self.bar))


class Fusion:
    """The part of one tool's error that changes with place and time."""

    def __init__(self, rig: Rig, tool: int) -> None:
        self._rig, self._tool = rig, tool
        self._correction = np.zeros((2, 3))  # to the tip and to the axis, in the camera's frame
        self._shift_mm = np.zeros(3)  # the whole of the last correction, in the tracker's frame
        self._time_s = self._fused_s = -math.inf

    def tip(self, time_s: float, reading: Reading, pose: Pose | None) -> Tip | None:
        """None if neither the picture nor the tracker knows of the tool."""
        logged_mm = reading.logged_tips_mm[self._tool]
        steady = np.stack([reading.tips_mm[self._tool], reading.axes[self._tool]])
        self._correction *= math.exp((self._time_s - time_s) / _FORGET_S)
        self._time_s = time_s
        if np.isnan(logged_mm[0]):  # one camera gives no depth
            return Tip("seen") if pose else None
        if np.isnan(steady[0, 0]):  # the scope's sensor is out, so the two cannot be compared
            return Tip("seen" if pose else "predicted", logged_mm + self._shift_mm)

        state, hidden_mm = "seen" if pose else "predicted", None
        if pose and (measured := self._measure(steady, pose)):
            weight = 1 - math.exp((self._fused_s - time_s) / _FOLLOW_S)
            self._correction += weight * (measured[0] - self._correction)
            state, hidden_mm, self._fused_s = "fused", measured[1], time_s
        tip_mm, axis = steady + self._correction
        position_mm = reading.tracker_from_camera[:3] @ np.append(tip_mm, 1)
        self._shift_mm = position_mm - logged_mm
        [bar] = self._rig.bars_at(self._rig.tools[self._tool], tip_mm[None], axis[None])
        return Tip(state, position_mm, hidden_mm, bar if np.isfinite(bar[0, 0]) else None)  # type: ignore[arg-type]

    def _measure(self, steady: Array, pose: Pose) -> tuple[Array, float] | None:
        """The correction that this frame asks for, and how much of the tool is hidden."""
        end, base = rays(self._rig.camera, pose.bar[:, :2])
        tip_mm, axis = steady
        if is_elongated(pose.bar):
            normal = _unit(_cross(end, base))
        else:  # a stub has a place but no direction
            axis = _unit(axis + self._correction[1])
            normal = _unit(_cross(end + base, axis))
        aside_mm, turn = normal @ tip_mm, normal @ axis
        if not (abs(aside_mm) < _FURTHEST_MM and abs(turn) < _FURTHEST_TURN):
            return None
        tip_mm, axis = tip_mm - aside_mm * normal, _unit(axis - turn * normal)
        across_ray = _unit(_cross(normal, end))
        if abs(slant := across_ray @ axis) < 0.1:  # it points along the line of sight
            return None
        beyond_mm = float(-(across_ray @ tip_mm) / slant)
        # The tip is at least where the tool is seen to reach. Its depth stays as logged.
        tip_mm = tip_mm + min(max(beyond_mm, 0), _LONGEST_OVERSHOOT_MM) * slant * across_ray
        return np.stack([tip_mm, axis]) - steady, max(-beyond_mm, 0.0)


def _cross(a: Array, b: Array) -> Array:
    """np.cross takes ten times as long for one pair."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def _unit(vector: Array) -> Array:
    return np.asarray(vector / (math.sqrt(vector @ vector) + 1e-12))
