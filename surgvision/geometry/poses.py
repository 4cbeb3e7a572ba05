"""Tracked sensors, and their poses at any moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.text import plain

_LONGEST_SKIP_S = 0.25


@dataclass(frozen=True)
class Sensor:
    name: str
    times_s: Array  # (n,) from the log's first sample, never decreasing
    positions_mm: Array  # (n, 3), NaN where the sample is not valid
    quaternions: Array  # (n, 4) xyzw, likewise
    reference: str = ""  # what it is tracked against, where the log says

    @cached_property
    def valid(self) -> Array:
        return np.asarray(np.isfinite(self.positions_mm[:, 0]))

    @property
    def has_roll(self) -> bool:
        """A 5-DOF sensor turns about x and y, and reports its turn about z as exactly zero."""
        x, y, z = self.quaternions[self.valid, :3].T
        return bool(z.any() or min(len(np.unique(x)), len(np.unique(y))) < 10)

    @cached_property
    def _bridged(self) -> Array:
        """For each sample, whether the stretch up to the next one may be interpolated."""
        steps = np.diff(self.times_s)
        longest = max(_LONGEST_SKIP_S, 3 * float(np.median(steps))) if steps.size else 0
        return np.append(self.valid[:-1] & self.valid[1:] & (steps <= longest), False)

    def valid_spans_s(self) -> Array:
        """(k, 2): the start and end of each stretch without a dropout."""
        edges = np.flatnonzero(np.diff(self._bridged, prepend=False))
        return np.asarray(self.times_s[edges].reshape(-1, 2))

    def poses_at(self, times_s: Array) -> Array:
        """(m, 4, 4) tracker_from_sensor; NaN inside a dropout and outside the log."""
        before = np.searchsorted(self.times_s, times_s, side="right") - 1
        known = (before >= 0) & (self._bridged[before] | (self.times_s[before] == times_s))
        known &= self.valid[before]
        poses = np.full((len(times_s), 4, 4), np.nan)
        if not known.any():
            return poses
        first = before[known]
        second = first + self._bridged[first]
        span_s = np.maximum(self.times_s[second] - self.times_s[first], 1e-9)
        share = ((times_s[known] - self.times_s[first]) / span_s)[:, None]
        start, end = (Rotation.from_quat(self.quaternions[index]) for index in (first, second))
        # Slerp, written out because SciPy's class wants one unbroken run of samples.
        turned = start * Rotation.from_rotvec((start.inv() * end).as_rotvec() * share)
        moved = self.positions_mm[first] * (1 - share) + self.positions_mm[second] * share
        poses[known] = rigid(turned.as_matrix(), moved)
        return poses


@dataclass(frozen=True)
class TrackerLog:
    name: str
    sensors: list[Sensor]

    @property
    def duration_s(self) -> float:
        return max(float(sensor.times_s[-1]) for sensor in self.sensors)

    def sensor(self, name: str) -> Sensor:
        """The sensor with this name or beginning. “Port 1” never means “Port 10”."""
        wanted = plain(name)
        named = [(plain(sensor.name), sensor) for sensor in self.sensors]
        found = [sensor for full, sensor in named if full == wanted] or [
            sensor
            for full, sensor in named
            if full.startswith(wanted) and not full[len(wanted) - 1 : len(wanted) + 1].isdigit()
        ]
        if len(found) == 1:
            return found[0]
        problem = "more than one sensor that begins" if found else "no sensor"
        choices = ", ".join(f"“{' '.join(sensor.name.split())}”" for sensor in self.sensors)
        raise InputError(f"{self.name} has {problem} “{name}”. Use one of: {choices}.")


def rigid(rotation: Array, translation: Array) -> Array:
    """(..., 4, 4) from (..., 3, 3) and (..., 3)."""
    transform = np.zeros((*rotation.shape[:-2], 4, 4))
    transform[..., :3, :3], transform[..., :3, 3], transform[..., 3, 3] = rotation, translation, 1
    return transform


def invert(transform: Array) -> Array:
    rotation = transform[..., :3, :3].swapaxes(-1, -2)
    return rigid(rotation, -(rotation @ transform[..., :3, 3:])[..., 0])


def is_rotation(matrices: Array) -> Array:
    """For (..., 3, 3), with room for the few digits that logs keep."""
    x, y, z = np.moveaxis(matrices, -2, 0)
    with np.errstate(invalid="ignore", over="ignore"):
        misses = [
            _dot(x, x) - 1,
            _dot(y, y) - 1,
            _dot(z, z) - 1,
            _dot(x, y),
            _dot(y, z),
            _dot(z, x),
        ]
        return np.asarray((np.abs(misses).max(axis=0) <= 0.02) & (_dot(np.cross(x, y), z) > 0))


def _dot(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", first, second))
