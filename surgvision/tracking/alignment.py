"""Lining a tracker log up with its video, in time and in space."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from surgvision.arrays import Array, Image
from surgvision.errors import InputError
from surgvision.formats.frames import Frame
from surgvision.formats.video import Video
from surgvision.geometry.bars import angle_deg, is_seen
from surgvision.geometry.clock import coarse_offset_s, fine_offset
from surgvision.geometry.rig import Rig, SteadyError, tip_and_axis
from surgvision.geometry.steady_error import fit_steady_errors
from surgvision.progress import SILENT, Progress, Stage
from surgvision.recording import Recording
from surgvision.tracking.identities import Expectation, Identities

ClockSource = Literal["given", "found", "uncertain"]
_SURVEY_FRAMES, _BURSTS, _BURST_FRAMES, _BURST_STEP_S = 400, 25, 11, 0.1


def survey(video: Video, stage: Stage) -> Iterator[Frame]:
    """A bounded sample of a video: short bursts that show motion, and single frames between."""
    count = len(video)
    step = int(np.clip(round(_BURST_STEP_S * video.rate), 1, count // _SURVEY_FRAMES + 1))
    burst = np.arange(_BURST_FRAMES) * step
    starts = np.linspace(0, count - 1 - burst[-1], _BURSTS).astype(int)
    singles = np.linspace(0, count - 1, _SURVEY_FRAMES - _BURSTS * _BURST_FRAMES).astype(int)
    wanted = {*(starts[:, None] + burst).ravel().tolist(), *singles.tolist()}
    frames = stage.over(video.frames(), count)
    return (frame for frame in frames if count <= _SURVEY_FRAMES or frame.index in wanted)


@dataclass(frozen=True)
class Alignment:
    rig: Rig
    offset_s: float
    clock_source: ClockSource
    errors: list[SteadyError]

    def expectations(self, times_s: Array) -> list[Expectation]:
        log_times_s = times_s + self.offset_s
        tracked = [
            np.isfinite(self.rig.camera_from_sensor(tool, log_times_s)[:, 0, 0])
            for tool in self.rig.tools
        ]
        return list(
            map(Expectation, self.rig.bars(log_times_s, self.errors), np.stack(tracked, axis=1))
        )

    def logged_tips_mm(self, times_s: Array) -> Array:
        """(n, tools, 3) in the tracker's frame, as logged."""
        tips = [
            tip_and_axis(tool, tool.sensor.poses_at(times_s + self.offset_s), SteadyError())[0]
            for tool in self.rig.tools
        ]
        return np.stack(tips, axis=1)


@dataclass(frozen=True)
class Glimpse:
    time_s: float
    image: Image
    probability: Array


def rough_alignment(recording: Recording, times_s: Array, thumbnails: Array) -> Alignment:
    rig, given_s = recording.rig, recording.manifest.clock_offset_s
    assert rig
    errors = [SteadyError()] * len(rig.tools)
    if given_s is not None:
        return Alignment(rig, given_s, "given", errors)
    return Alignment(rig, coarse_offset_s(rig, times_s, thumbnails), "uncertain", errors)


def refine(
    rough: Alignment, glimpses: Sequence[Glimpse], progress: Progress = SILENT
) -> tuple[Alignment, dict[str, Any]]:
    """The alignment that best explains what a segmenter saw, and the facts to report about it."""
    rig, alignment = rough.rig, rough
    times_s = np.array([glimpse.time_s for glimpse in glimpses])
    for _ in range(2):  # better alignment gives better names, which give better alignment
        seen = _sightings(alignment, glimpses, times_s)
        offset_s, source = alignment.offset_s, rough.clock_source
        if source != "given":
            fit = fine_offset(rig, alignment.errors, times_s, seen, offset_s)
            offset_s, source = fit.offset_s, "found" if fit.is_sharp else "uncertain"
        alignment = Alignment(
            rig, offset_s, source, fit_steady_errors(rig, times_s + offset_s, seen)
        )
    logged, corrected = (
        rig.bars(times_s + offset_s, errors) for errors in (None, alignment.errors)
    )
    _require_same_motion(seen, corrected, rig)
    steady_error = {
        tool.name: {
            "logged": _miss(seen[:, k], logged[:, k]),
            "corrected": _miss(seen[:, k], corrected[:, k]),
        }
        for k, tool in enumerate(rig.tools)
        if (is_seen(seen[:, k]) & is_seen(logged[:, k]) & is_seen(corrected[:, k])).any()
    }
    facts: dict[str, Any] = {"clock_offset_s": round(offset_s, 3), "clock_offset_source": source}
    facts |= {"tracker_error": steady_error}
    for line in _describe(facts):
        progress.log(line)
    return alignment, facts


def _describe(facts: dict[str, Any]) -> list[str]:
    source = {
        "given": "as given",
        "found": "found from the tools' motion",
        "uncertain": "a guess: the tools move too little to tell",
    }[facts["clock_offset_source"]]
    return [f"Clock offset {facts['clock_offset_s']:.3f} s, {source}."] + [
        f"{name}: the log misses by {miss['logged']['tip_px']:.0f} px and "
        f"{miss['logged']['angle_deg']:.1f}°; less its steady error, by "
        f"{miss['corrected']['tip_px']:.0f} px and {miss['corrected']['angle_deg']:.1f}°."
        for name, miss in facts["tracker_error"].items()
    ]


def _sightings(alignment: Alignment, glimpses: Sequence[Glimpse], times_s: Array) -> Array:
    assert alignment.rig.camera.size
    identities = Identities()
    seen = np.full((len(glimpses), len(alignment.rig.tools), 2, 3), np.nan)
    for bars, glimpse, log in zip(seen, glimpses, alignment.expectations(times_s), strict=True):
        poses = identities.poses(
            glimpse.image, glimpse.probability, alignment.rig.camera.size, glimpse.time_s, log
        )
        for tool, pose in poses.items():
            bars[tool] = pose.bar
    return seen


def _miss(seen: Array, logged: Array) -> dict[str, float]:
    tip_px = np.linalg.norm(seen[:, 0, :2] - logged[:, 0, :2], axis=1)
    turn_deg = np.abs((angle_deg(seen) - angle_deg(logged) + 180) % 360 - 180)
    return {
        "tip_px": round(float(np.nanmedian(tip_px)), 1),
        "angle_deg": round(float(np.nanmedian(turn_deg)), 1),
    }


def _require_same_motion(seen: Array, logged: Array, rig: Rig) -> None:
    """Refuses a log whose tools go their own way: it belongs to another video, or another time."""
    assert rig.camera.size
    both = is_seen(seen) & is_seen(logged)
    travels: list[float] = []
    misses: list[float] = []
    for tool in np.flatnonzero(both.any(axis=0)):
        tips, logged_tips = (bars[both[:, tool], tool, 0, :2] for bars in (seen, logged))
        for values, spreads in ((tips, travels), (tips - logged_tips, misses)):
            spreads.extend(np.linalg.norm(values - np.median(values, axis=0), axis=1))
    tolerance_px = 0.03 * np.hypot(*rig.camera.size)
    if not misses or np.median(misses) > max(0.75 * np.median(travels), tolerance_px):
        raise InputError(
            "The tracker log does not overlap the video: the logged tools do not move as the tools "
            "in the picture do. Check that it is this video's log, the clock offset if you gave "
            "one, and which sensor is on which tool."
        )
