"""The corrected pose of each tool's tip in each frame, as a sequence for 3D Slicer."""

import csv
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.exchange.sources import open_tracked_recording
from surgvision.formats.sequence import frame_name, write_sequence
from surgvision.formats.spreadsheet import as_text
from surgvision.geometry.clock import Clock
from surgvision.geometry.poses import invert, rigid
from surgvision.geometry.rays import rays
from surgvision.geometry.rig import Rig, TrackedTool
from surgvision.output import read_report
from surgvision.progress import Progress
from surgvision.tracking.writer import TIPS

_STEP_PX = 20


def export_poses(folder: Path, source: Path | None, path: Path, progress: Progress) -> None:
    """A tip's frame has its origin at the tip, and z from the handle towards it."""
    report = read_report(folder)
    rig = open_tracked_recording(source, report).rig
    assert rig
    if not (folder / TIPS).is_file():
        raise InputError("These tracks have no corrected tips. Track the recording again.")
    clock = Clock(report["clock_offset_s"], report["clock_drift_ppm"] / 1e6)
    times_s, tips = _read_tips(folder / TIPS, rig)
    progress.advance("Writing the poses", 0.3)
    log_times_s = clock.log_times_s(times_s)
    tracker_from_camera = invert(rig.camera_from_tracker(log_times_s))
    poses = [
        _tip_poses(rig, tool, tool.sensor.poses_at(log_times_s), tracker_from_camera, tips[:, k])
        for k, tool in enumerate(rig.tools)
    ]
    frames = zip(times_s.tolist(), np.stack([*poses, tracker_from_camera], axis=1), strict=True)
    write_sequence(path, list(_names(rig)), frames, len(times_s))


def _names(rig: Rig) -> Iterator[str]:
    spelt = [frame_name(tool.name) for tool in rig.tools]
    for number, name in enumerate(spelt, start=1):
        yield f"{name if name and spelt.count(name) == 1 else f'Tool{number}{name}'}TipToTracker"
    yield "CameraToTracker"


def _read_tips(path: Path, rig: Rig) -> tuple[Array, Array]:
    """The frames' times, and (frames, tools, 4): the tip in mm and its angle in the picture."""
    places = {as_text(tool.name): index for index, tool in enumerate(rig.tools)}
    columns = ("tip_x_mm", "tip_y_mm", "tip_z_mm", "fused_angle_deg")
    times_s, tips = [], []
    with path.open(newline="", encoding="utf-8") as file:
        for time_s, rows in groupby(csv.DictReader(file), lambda row: row["time_s"]):
            times_s.append(float(time_s))
            tips.append(np.full((len(places), 4), np.nan))
            for row in rows:
                tips[-1][places[row["tool"]]] = [float(row[name] or "nan") for name in columns]
    return np.array(times_s), np.reshape(tips, (-1, len(places), 4))


def _tip_poses(
    rig: Rig, tool: TrackedTool, tracker_from_sensor: Array, tracker_from_camera: Array, tips: Array
) -> Array:
    """The logged rotation, turned as little as makes the shaft lie at its angle in the picture."""
    sensor_from_tip = Rotation.align_vectors([tool.axis], [[0, 0, 1]])[0].as_matrix()
    rotations = tracker_from_sensor[:, :3, :3] @ sensor_from_tip
    tips_mm, turn = tips[:, :3], np.radians(tips[:, 3])
    in_camera = np.einsum(
        "nji,nj->ni", tracker_from_camera[:, :3, :3], tips_mm - tracker_from_camera[:, :3, 3]
    )
    tips_px = rig.camera.project(in_camera)
    seen = np.isfinite(turn + rotations[:, 0, 0]) & (in_camera[:, 2] > 0)
    seen &= ((tips_px >= 0) & (tips_px < rig.camera.size)).all(axis=1)
    if seen.any():
        behind_px = tips_px[seen] - _STEP_PX * np.column_stack([np.cos(turn), np.sin(turn)])[seen]
        normals = _unit(np.cross(in_camera[seen], rays(rig.camera, behind_px)))
        normals = np.einsum("nij,nj->ni", tracker_from_camera[seen, :3, :3], normals)
        logged = rotations[seen, :, 2]
        corrected = _unit(logged - (logged * normals).sum(axis=1, keepdims=True) * normals)
        halfway = np.column_stack(
            [np.cross(logged, corrected), 1 + (logged * corrected).sum(axis=1)]
        )
        rotations[seen] = Rotation.from_quat(halfway).as_matrix() @ rotations[seen]
    return rigid(rotations, tips_mm)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12))
