"""Lining a tracker log up with its video, in time and in space."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from surgvision.arrays import Array, Image
from surgvision.errors import InputError
from surgvision.formats.frames import Frame
from surgvision.formats.video import Video
from surgvision.geometry.bars import is_seen, tip_gaps
from surgvision.geometry.clock import Clock, coarse_offset_s, fine_clock
from surgvision.geometry.poses import invert
from surgvision.geometry.rig import Rig, SteadyError, tip_and_axis
from surgvision.geometry.steady_error import fit_steady_errors
from surgvision.progress import SILENT, Progress, Stage
from surgvision.recording import Recording
from surgvision.tracking.fusion import Reading
from surgvision.tracking.identities import Expectation, Identities
from surgvision.tracking.tracker_report import describe, tracker_report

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
    clock: Clock
    clock_source: ClockSource
    errors: list[SteadyError]

    @property
    def offset_s(self) -> float:
        return self.clock.offset_s

    def readings(self, times_s: Array) -> list[Reading]:
        log_times_s = self.clock.log_times_s(times_s)
        camera_from_tracker, tools = self.rig.camera_from_tracker(log_times_s), []
        for tool, error in zip(self.rig.tools, self.errors, strict=True):
            tracker_from_sensor = tool.sensor.poses_at(log_times_s)
            camera_from_sensor = camera_from_tracker @ tracker_from_sensor
            tip_mm, axis = tip_and_axis(tool, camera_from_sensor, error)
            logged_mm = tip_and_axis(tool, tracker_from_sensor, SteadyError())[0]
            logged_bars = self.rig.project(tool, camera_from_sensor, SteadyError())
            tools.append(
                (logged_mm, tip_mm, axis, logged_bars, self.rig.bars_at(tool, tip_mm, axis))
            )
        by_frame = (np.stack(each, axis=1) for each in zip(*tools, strict=True))
        return list(map(Reading, invert(camera_from_tracker), *by_frame))

    def expectations(self, times_s: Array) -> list[Expectation]:
        return list(map(expectation, self.readings(times_s)))

    def as_json(self) -> dict[str, Any]:
        errors = [[each.in_camera.tolist(), each.in_sensor.tolist()] for each in self.errors]
        return {"clock": asdict(self.clock), "source": self.clock_source, "errors": errors}

    @classmethod
    def from_json(cls, rig: Rig, stored: dict[str, Any]) -> "Alignment":
        errors = [SteadyError(*np.array(each)) for each in stored["errors"]]
        return cls(rig, Clock(**stored["clock"]), stored["source"], errors)


def expectation(reading: Reading) -> Expectation:
    return Expectation(reading.bars, np.isfinite(reading.tips_mm[:, 0]))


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
        return Alignment(rig, Clock(given_s), "given", errors)
    return Alignment(rig, Clock(coarse_offset_s(rig, times_s, thumbnails)), "uncertain", errors)


def refine(
    rough: Alignment, glimpses: Sequence[Glimpse], progress: Progress = SILENT
) -> tuple[Alignment, dict[str, Any]]:
    """The alignment that best explains what a segmenter saw, and the facts to report about it."""
    rig, alignment = rough.rig, rough
    times_s = np.array([glimpse.time_s for glimpse in glimpses])
    is_given = rough.clock_source == "given"
    for _ in range(2):  # better alignment gives better names, which give better alignment
        seen = _sightings(alignment, glimpses, times_s)
        clock, is_sharp = fine_clock(
            rig, alignment.errors, times_s, seen, alignment.clock, is_pinned=is_given
        )
        source: ClockSource = "given" if is_given else "found" if is_sharp else "uncertain"
        errors = fit_steady_errors(rig, clock.log_times_s(times_s), seen)
        alignment = Alignment(rig, clock, source, errors)
    _require_same_motion(seen, rig.bars(clock.log_times_s(times_s), errors), rig)
    facts = {"clock_offset_source": source} | tracker_report(rig, clock, errors, times_s, seen)
    for line in describe(facts):
        progress.log(line)
    return alignment, facts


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


def _require_same_motion(seen: Array, logged: Array, rig: Rig) -> None:
    """Refuses a log whose tools go their own way: it belongs to another video, or another time."""
    assert rig.camera.size
    both, spreads = is_seen(seen) & is_seen(logged), []
    for tool in np.flatnonzero(both.any(axis=0)):
        found, expected = seen[both[:, tool], tool], logged[both[:, tool], tool]
        tips, still = found[:, 0, :2], np.median(expected, axis=0)
        offsets = [
            tips,
            tips - expected[:, 0, :2],
            tip_gaps(found, still),
            tip_gaps(found, expected),
        ]
        spreads.append(np.linalg.norm(offsets - np.median(offsets, axis=1, keepdims=True), axis=2))
    travel, miss, sideways_travel, sideways_miss = (
        np.median(np.hstack(spreads), axis=1) if spreads else np.full(4, np.nan)
    )
    tolerance_px = 0.03 * np.hypot(*rig.camera.size)
    # The end of a needle that goes in and out follows its log only sideways.
    if not (miss <= max(0.75 * travel, tolerance_px) or sideways_miss < 0.35 * sideways_travel):
        raise InputError(
            "The tracker log does not overlap the video: the logged tools do not move as the tools "
            "in the picture do. Check that it is this video's log, the clock offset if you gave "
            "one, and which sensor is on which tool."
        )
