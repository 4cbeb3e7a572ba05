"""A recording folder, opened and checked."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from surgvision.errors import InputError
from surgvision.formats.camera_file import read_camera
from surgvision.formats.manifest import MANIFEST, Manifest, read_manifest
from surgvision.formats.tracker_log import read_log
from surgvision.formats.transform import read_transform
from surgvision.formats.video import Video
from surgvision.geometry.bars import is_seen
from surgvision.geometry.camera import Camera
from surgvision.geometry.poses import Sensor, TrackerLog
from surgvision.geometry.rig import Rig, TrackedTool
from surgvision.output import sha256

_SHORTEST_LOG_S = 5.0  # a few seconds of motion fit somewhere in any video


@dataclass(frozen=True)
class Recording:
    folder: Path
    manifest: Manifest
    video: Video
    rig: Rig | None  # None without a tracker log

    @property
    def case(self) -> str:
        return self.manifest.case or self.folder.resolve().name

    def input_hashes(self) -> dict[str, str]:
        names = self.manifest.files if self.rig else self.manifest.video_parts
        paths = {name: self.folder / name for name in (MANIFEST, *names)}
        return {name: content_hash(path) for name, path in paths.items() if path.exists()}


def open_recording(folder: Path, *, with_log: bool = True) -> Recording:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a recording folder: it has no {MANIFEST}.")
    manifest = read_manifest(folder / MANIFEST)
    first, *later = (folder / name for name in manifest.video_parts)
    is_one_file = not (later or first.is_dir() or first.suffix == ".toml")
    video = Video(first if is_one_file else folder / MANIFEST)
    if manifest.tracker_log == manifest.video and manifest.clock_offset_s is None:
        manifest = manifest.model_copy(update={"clock_offset_s": 0.0})  # a sequence has one clock
    rig = open_rig(folder, manifest, video) if with_log and manifest.tracker_log else None
    if rig:
        check_fit(rig, manifest, video)
    return Recording(folder, manifest, video, rig)


def open_rig(folder: Path, manifest: Manifest, video: Video) -> Rig:
    assert manifest.tracker_log and manifest.camera and manifest.scope
    log = read_log(folder / manifest.tracker_log, manifest.mapping)
    tools = [
        TrackedTool(
            tool.name,
            log.sensor(tool.sensor),
            np.array(tool.tip_mm),
            np.divide(tool.axis, np.linalg.norm(tool.axis)),
            tool.diameter_mm,
        )
        for tool in manifest.tools
    ]
    scope = log.sensor(manifest.scope.sensor)
    _require_a_valid_sample(log, [scope], "the scope")
    _require_a_valid_sample(log, [tool.sensor for tool in tools], "any tool")
    _require_a_full_pose(log, scope, [tool.sensor for tool in tools])
    camera = read_camera(folder / manifest.camera)
    camera = replace(camera, size=camera.size or manifest.camera_size)
    camera = _fit_to_video(camera, video, manifest.camera)
    return Rig(camera, scope, read_transform(folder / manifest.scope.hand_eye), tools)


def check_fit(rig: Rig, manifest: Manifest, video: Video) -> None:
    """Refuses a log and calibration that cannot put any tool into any frame."""
    times_s = rig.scope.times_s
    log_s = float(times_s[-1])
    if (offset_s := manifest.clock_offset_s) is not None:
        times_s = times_s[(times_s >= offset_s) & (times_s <= offset_s + video.duration_s)]
        if not times_s.size:
            raise InputError(
                f"{manifest.tracker_log} does not overlap the video: the log lasts {log_s:.1f} s "
                f"and the video {video.duration_s:.1f} s, with a clock offset of {offset_s:g} s. "
                "Correct the offset, or leave it out to have it found."
            )
    elif log_s < min(_SHORTEST_LOG_S, video.duration_s / 2):
        raise InputError(
            f"{manifest.tracker_log} does not overlap the video enough to be lined up with it: the "
            f"log lasts {log_s:.1f} s and the video {video.duration_s:.1f} s. Give the whole log, "
            "or the clock offset."
        )
    times_s = times_s[:: len(times_s) // 20_000 + 1]
    if not any(np.isfinite(rig.camera_from_sensor(tool, times_s)).any() for tool in rig.tools):
        raise InputError(
            f"{manifest.tracker_log} has no moment during the video at which the scope and a "
            "tool are both valid. Check that it is this video's log, and the clock offset."
        )
    if not is_seen(rig.bars(times_s)).any():
        assert manifest.scope
        raise InputError(
            "The calibration puts every tool outside the picture, all the time. Check that "
            f"{manifest.scope.hand_eye} leads from the scope's sensor to the camera in mm, that no "
            "sensors are swapped, and each tool's tip and axis."
        )


def _require_a_valid_sample(log: TrackerLog, sensors: list[Sensor], owner: str) -> None:
    if not any(sensor.valid.any() for sensor in sensors):
        raise InputError(
            f"{log.name} has no valid sample for {owner}: no row has the state OK with a position. "
            "Check that the right sensors are named, and were inside the tracker's volume."
        )


def _require_a_full_pose(log: TrackerLog, scope: Sensor, others: list[Sensor]) -> None:
    if not scope.has_roll:
        raise InputError(
            f"{log.name}: “{scope.name}” is a 5-DOF sensor, which cannot tell how the scope is "
            "rolled. Check that it is the scope's; a scope needs a 6-DOF sensor."
        )
    for sensor in others:
        if sensor.reference != scope.reference:
            raise InputError(
                f"{log.name}: “{sensor.name}” and “{scope.name}” lead to different frames. Name "
                "transforms that end alike, such as in ToTracker."
            )


def content_hash(path: Path) -> str:
    if path.is_file():
        return sha256(path)
    hashes = (sha256(each) for each in sorted(path.iterdir()) if each.is_file())
    return hashlib.sha256("".join(hashes).encode()).hexdigest()


def _fit_to_video(camera: Camera, video: Video, name: str) -> Camera:
    width, height = video.size
    if camera.size and camera.size != video.stored_size:
        if abs(camera.size[0] / camera.size[1] * height / width - 1) > 0.01:
            raise InputError(
                f"{name} was calibrated at {camera.size[0]}×{camera.size[1]}, another shape than "
                f"the video's {width}×{height}. Calibrate at the video's own size."
            )
    elif camera.size and (camera.size[0] > camera.size[1]) != (width > height):
        raise InputError(
            f"{name} was calibrated before the video was turned. Calibrate on the picture as it "
            f"is displayed, at {width}×{height}."
        )
    fitted = camera.resized(video.size)
    x, y = fitted.matrix[:2, 2]
    if np.abs([x / width - 0.5, y / height - 0.5]).max() >= (0.5 if camera.size else 0.12):
        raise InputError(
            f"{name} puts the picture's centre at ({x:.0f}, {y:.0f}), but the video is "
            f"{width}×{height}. Give the size that it was calibrated at: image_width and "
            "image_height in that file, or camera_size in recording.toml."
        )
    return fitted
