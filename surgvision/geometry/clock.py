"""How the tracker's clock runs against the video's."""

from dataclasses import dataclass

import numpy as np

from surgvision.arrays import Array, Size
from surgvision.geometry.bars import is_seen, outside_px, pixel_grid, rescale
from surgvision.geometry.rig import Rig, SteadyError

THUMBNAIL: Size = (32, 24)
_COARSE_STEP_S, _COARSE_MOVE_S, _MOST_PAIRS = 0.1, 0.3, 200
_SHIFTS = [(y, x) for y in range(-4, 5, 2) for x in range(-4, 5, 2) if abs(x) + abs(y) <= 4]
_FINE_STEPS, _FINE_MOVE_S, _FINE_REACH_S = 160, 0.2, 0.8
_MOST_DRIFT = 0.002  # twice what 29.97 frames a second taken for 30 gives
_DRIFT_MUST_EXPLAIN = 0.85  # of the misfit without it, or it is taken for noise


@dataclass(frozen=True)
class Clock:
    offset_s: float  # from the log's first sample to the first frame
    drift: float = 0.0  # the seconds that the log gains in each second of video

    def log_times_s(self, times_s: Array) -> Array:
        return self.offset_s + times_s * (1 + self.drift)

    def video_times_s(self, log_times_s: Array) -> Array:
        return (log_times_s - self.offset_s) / (1 + self.drift)


def coarse_offset_s(rig: Rig, times_s: Array, thumbnails: Array) -> float:
    """The offset at which the picture changes most where the log says that tools come and go.

    `thumbnails` is (n, 24, 32, channels), of colours or of anything else that sets tools apart.
    Every offset at which half of the shorter of log and video overlaps the other is tried.
    """
    assert rig.camera.size
    earlier, later = _pairs(times_s, _COARSE_MOVE_S)
    if not len(earlier):
        return 0.0
    lag = max(1, round(np.median(times_s[later] - times_s[earlier]) / _COARSE_STEP_S))
    earlier, later = (index[:: len(index) // _MOST_PAIRS + 1] for index in (earlier, later))
    changes = _whitened(thumbnails[later].astype(np.float32) - thumbnails[earlier])
    # One cut or flash must not outvote all the motion.
    sizes = np.sqrt((changes**2).sum(axis=(1, 2, 3), keepdims=True))
    changes = changes / np.maximum(1, sizes / (np.median(sizes) + 1e-6))
    # The log is off to one side, so try the picture a little to every side as well.
    changes = np.stack([np.roll(changes, shift, axis=(2, 3)) for shift in _SHIFTS], axis=1)
    changes = changes.reshape(len(earlier), -1, THUMBNAIL[0] * THUMBNAIL[1])

    log_times_s = np.arange(0, rig.scope.times_s[-1] + _COARSE_STEP_S, _COARSE_STEP_S)
    bars = rescale(rig.bars(log_times_s), rig.camera.size, THUMBNAIL)
    before, after = bars[:-lag].copy(), bars[lag:].copy()
    dropping_out = is_seen(before) != is_seen(after)
    before[dropping_out] = after[dropping_out] = np.nan

    ticks = np.rint(times_s[earlier] / _COARSE_STEP_S).astype(int)
    agreement = np.zeros((len(bars) + ticks[-1], changes.shape[1]))
    energy = np.zeros(len(agreement))
    for start in range(0, len(before), 2000):
        expected = _coverage(after[start : start + 2000]) - _coverage(before[start : start + 2000])
        squares = (expected**2).sum(axis=1)
        for first, change in zip(start + ticks[-1] - ticks, changes, strict=True):
            agreement[first : first + len(expected)] += expected @ change.T
            energy[first : first + len(expected)] += squares

    offsets_s = (np.arange(len(energy)) - ticks[-1]) * _COARSE_STEP_S
    overlap_s = np.minimum(offsets_s + times_s[-1], log_times_s[-1]) - offsets_s.clip(min=0)
    score = np.linalg.norm(agreement.reshape(len(energy), len(_SHIFTS), -1), axis=2).max(axis=1)
    score /= np.sqrt(energy + 1e-3 * energy.max() + 1e-9)
    score *= np.sqrt(overlap_s.clip(min=0) / overlap_s.max())  # a repeated exercise fits many times
    return float(offsets_s[np.where(overlap_s >= overlap_s.max() / 2, score, -1).argmax()])


def _pairs(times_s: Array, apart_s: float) -> tuple[Array, Array]:
    """Indices of frames `apart_s` apart, or as near to that as the sample of frames allows."""
    later = np.searchsorted(times_s, times_s + apart_s - 0.03).clip(max=len(times_s) - 1)
    gaps_s = times_s[later] - times_s
    possible = gaps_s >= apart_s - 0.03
    earlier = np.flatnonzero(possible & (gaps_s < 1.5 * gaps_s[possible].min(initial=np.inf)))
    return earlier, later[earlier]


def _whitened(changes: Array) -> Array:
    """(n, channels, height, width), with every colour direction counting alike."""
    changes = changes.reshape(*changes.shape[:3], -1)
    changes = changes - changes.mean(axis=(1, 2), keepdims=True)  # exposure
    spread, directions = np.linalg.eigh(np.einsum("nyxc,nyxd->cd", changes, changes))
    return np.moveaxis(changes @ (directions / np.sqrt(spread.clip(min=0) + 1)), 3, 1)


def _coverage(bars: Array) -> Array:
    """(n, pixels), blurred by about as much as a tracker errs."""
    return np.asarray((0.5 - outside_px(bars, pixel_grid(THUMBNAIL)).min(axis=1) / 3).clip(0, 1))


def fine_clock(
    rig: Rig, errors: list[SteadyError], times_s: Array, seen: Array, around: Clock, is_pinned: bool
) -> tuple[Clock, bool]:
    """The clock, and whether there was enough motion to tell it from its neighbours.

    It matches how the tips move from moment to moment, which a steady or slow error cannot shift.
    `seen` is (n, tools, 2, 3): the bars found in the frames at `times_s`. If `is_pinned`, the
    offset at the first frame is known and only the drift is sought.
    """
    earlier, later = _pairs(times_s, _FINE_MOVE_S)
    duration_s = max(float(times_s[-1]), 1e-3)
    reach_s = _FINE_REACH_S + (0 if around.drift else min(_MOST_DRIFT * duration_s, 4.0))
    shifts_s = np.linspace(-reach_s, reach_s, _FINE_STEPS + 1)
    log_times_s = shifts_s[:, None] + around.log_times_s(times_s)
    logged = rig.bars(log_times_s.ravel(), errors).reshape(-1, *seen.shape)
    gaps = (seen - logged)[..., 0, :2]
    slips = np.linalg.norm(gaps[:, later] - gaps[:, earlier], axis=-1)
    if np.isfinite(slips).sum(axis=(1, 2)).max(initial=0) < 10:
        return around, False
    misfits = np.log1p((slips / max(float(np.nanmedian(slips)), 0.1)) ** 2)

    # Each slope is one more drift: how many steps the shift grows from first frame to last.
    lateness = times_s[earlier] / duration_s - (0 if is_pinned else 0.5)
    slopes = np.arange(-_FINE_STEPS // 2, _FINE_STEPS // 2 + 1)
    costs = np.stack([_costs(misfits, slope * lateness) for slope in slopes])
    lowest = costs[:, _FINE_STEPS // 2] if is_pinned else costs.min(axis=1)
    step_s = shifts_s[1] - shifts_s[0]
    none = np.abs(slopes * step_s + around.drift * duration_s).argmin()
    is_drifting = lowest.min() < _DRIFT_MUST_EXPLAIN * lowest[none]
    slope = _valley(slopes, lowest) if is_drifting else -around.drift * duration_s / step_s
    curve = _costs(misfits, slope * lateness)
    if curve.min() >= 0.8 * min(curve[0], curve[-1]):
        return around, False
    shift_s = 0 if is_pinned else _valley(shifts_s, curve) - slope * step_s / 2
    drift = around.drift + slope * step_s / duration_s if is_drifting else 0.0
    return Clock(float(around.offset_s + shift_s), float(drift)), True


def _costs(misfits: Array, steps: Array) -> Array:
    """The mean misfit at each shift, with each pair of frames moved on by its own `steps`."""
    rows = np.arange(len(misfits))[:, None] + np.rint(steps).astype(int)
    taken = misfits[rows.clip(0, len(misfits) - 1), np.arange(len(steps))]
    counts = np.isfinite(taken).sum(axis=(1, 2))
    costs = np.nansum(taken, axis=(1, 2)) / counts.clip(min=1)
    return np.where(counts < counts.max() / 2, costs.max(), costs)


def _valley(places: Array, costs: Array) -> float:
    """The tracker's jitter ripples a curve, so take the valley's middle, not its lowest point."""
    depth = (costs.min() + 0.2 * (np.median(costs) - costs.min()) - costs).clip(min=0) + 1e-12
    return float(np.average(places, weights=depth))
