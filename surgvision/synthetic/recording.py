"""A synthetic recording folder: two tools over tissue, a biased log, and a hidden clock offset."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from surgvision.arrays import Array, Size
from surgvision.formats.images import write_mask
from surgvision.formats.manifest import MANIFEST, REFERENCE, Manifest, Scope, Tool, write_manifest
from surgvision.geometry.camera import Camera
from surgvision.geometry.poses import Sensor, invert, rigid
from surgvision.geometry.rig import Rig, TrackedTool
from surgvision.progress import SILENT, Progress
from surgvision.synthetic.painting import MARGIN, paint_frame, paint_tissue

_FPS, _LOG_HZ = 25, 40
_TIP_MM, _AXIS = np.array([0.0, 2.0, 280.0]), np.array([0.0, 0.0, 1.0])
_HAND_EYE = rigid(Rotation.from_rotvec([0.2, -0.3, 0.9]).as_matrix(), np.array([6, -11, -290.0]))
# In the camera's frame: where each tool enters the body, and the middle of where its tip works.
_TOOLS = {
    "Grasper": ([-110.0, 45.0, 25.0], [-11.0, 1.0, 72.0]),
    "Dissector": ([115.0, 20.0, 30.0], [12.0, -3.0, 74.0]),
}


@dataclass(frozen=True)
class Scene:
    seconds: float = 10.0
    size: Size = (640, 512)
    clock_offset_s: float = 1.37  # negative where the video starts first
    angle_error_deg: float = 7.0
    tip_error_mm: float = 2.0
    motion: float = 1.0  # 0 holds everything still
    diameter_mm: float = 7.0
    tools_painted: bool = True
    seed: int = 0


def make_recording(folder: Path, scene: Scene = Scene(), progress: Progress = SILENT) -> Manifest:
    """Writes the recording into `folder`, with its true masks in `truth/`."""
    (folder / REFERENCE).mkdir(parents=True)
    rng = np.random.default_rng(scene.seed)
    start_s = min(0.0, scene.clock_offset_s)
    rig = _true_rig(
        scene, np.arange(start_s, scene.clock_offset_s + scene.seconds + 1, 1 / _LOG_HZ), rng
    )
    _write_video(folder, scene, rig, rng, progress)
    _write_log(
        folder / "aurora.tsv",
        [rig.scope, *(_biased(tool.sensor, scene, rng) for tool in rig.tools)],
        rng,
    )
    np.savetxt(folder / "handeye.txt", _HAND_EYE, fmt="%.8f")
    _write_camera(folder / "camera.yml", rig.camera, scene.size)
    manifest = Manifest(
        video="video.mp4",
        tracker_log="aurora.tsv",
        camera="camera.yml",
        case=f"Synthetic phantom {scene.seed + 1}",
        synthetic=True,
        scope=Scope(sensor=rig.scope.name, hand_eye="handeye.txt"),
        tools=[
            Tool(
                name=tool.name,
                sensor=tool.sensor.name,
                tip_mm=_TIP_MM.tolist(),
                axis=_AXIS.tolist(),
                diameter_mm=tool.diameter_mm,
            )
            for tool in rig.tools
        ],
    )
    write_manifest(folder / MANIFEST, manifest)
    return manifest


def _true_rig(scene: Scene, times_s: Array, rng: Generator) -> Rig:
    def wander(reach: float) -> Array:
        hertz, phase = rng.uniform(0.06, 0.55, (4, 3)), rng.uniform(0, 2 * np.pi, (4, 3))
        waves = np.sin(2 * np.pi * hertz * times_s[:, None, None] + phase) * (0.15 / hertz) ** 0.7
        return np.asarray(scene.motion * reach * waves.sum(axis=1) / 2)

    def sensor(name: str, poses: Array) -> Sensor:
        return Sensor(
            name, times_s, poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()
        )

    turning = Rotation.from_rotvec([2.6, 0.3, 0.2]) * Rotation.from_rotvec(wander(0.01))
    tracker_from_camera = rigid(turning.as_matrix(), np.add([20, -35, -160], wander(1)))
    tools = []
    for port, (name, (trocar_mm, middle_mm)) in enumerate(_TOOLS.items(), start=11):
        tip_mm = middle_mm + wander(10) * [0.8, 1.2, 0.7]
        z = (tip_mm - trocar_mm) / np.linalg.norm(tip_mm - trocar_mm, axis=1, keepdims=True)
        x = np.cross([0, 1, 0], z)
        x /= np.linalg.norm(x, axis=1, keepdims=True)
        rotation = np.stack([x, np.cross(z, x), z], axis=2)
        poses = tracker_from_camera @ rigid(rotation, tip_mm - rotation @ _TIP_MM)
        tools.append(
            TrackedTool(name, sensor(f"Port {port}", poses), _TIP_MM, _AXIS, scene.diameter_mm)
        )
    (width, height), focal = scene.size, 0.9 * scene.size[0]
    matrix = np.array([[focal, 0, width / 2 + 2], [0, focal, height / 2 - 3], [0, 0, 1]])
    camera = Camera("pinhole", matrix, np.array([-0.12, 0.03, 0, 0, 0]), scene.size)
    return Rig(camera, sensor("Port 10", tracker_from_camera @ _HAND_EYE), _HAND_EYE, tools)


def _biased(sensor: Sensor, scene: Scene, rng: Generator) -> Sensor:
    """Turned about the tip and shifted, as by a bad tool calibration, with one dropout."""
    turn = Rotation.from_rotvec([rng.choice([-1, 1]) * scene.angle_error_deg, 0, 0], degrees=True)
    shift = rng.normal(size=3)
    shift *= scene.tip_error_mm / np.linalg.norm(shift)
    error = rigid(turn.as_matrix(), _TIP_MM + shift) @ invert(rigid(np.eye(3), _TIP_MM))
    poses = sensor.poses_at(sensor.times_s) @ error
    lost = (
        np.abs(sensor.times_s - scene.clock_offset_s - rng.uniform(0.3, 0.7) * scene.seconds) < 0.2
    )
    positions_mm = np.where(lost[:, None], np.nan, poses[:, :3, 3])
    return Sensor(
        sensor.name, sensor.times_s, positions_mm, Rotation.from_matrix(poses[:, :3, :3]).as_quat()
    )


def _write_video(folder: Path, scene: Scene, rig: Rig, rng: Generator, progress: Progress) -> None:
    times_s = np.arange(round(scene.seconds * _FPS)) / _FPS
    bars = rig.bars(times_s + scene.clock_offset_s)
    tissue = paint_tissue(scene.size, rng)
    with av.open(str(folder / "video.mp4"), "w") as container:
        stream = container.add_stream("libx264", _FPS, {"preset": "veryfast", "crf": "20"})
        stream.width, stream.height = scene.size
        for index in progress.stage("Painting a synthetic video", 0, 1).over(
            range(len(times_s)), len(times_s)
        ):
            drift_px = scene.motion * MARGIN / 4 * np.sin(times_s[index] * np.array([0.5, 0.8]))
            image, mask = paint_frame(
                tissue, scene.size, drift_px, bars[index] if scene.tools_painted else bars[:0], rng
            )
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
            write_mask(folder / REFERENCE / f"{index:06d}.png", mask)
        container.mux(stream.encode())


def _write_log(path: Path, sensors: list[Sensor], rng: Generator) -> None:
    columns = [
        "Frame",
        "Face",
        "State",
        "Q0",
        "Qx",
        "Qy",
        "Qz",
        "Tx",
        "Ty",
        "Tz",
        "Error",
        "Markers",
    ]

    def block(sensor: Sensor, index: int) -> Iterator[object]:
        yield from (sensor.name, 24_000 + 8 * index, 1)
        if sensor.valid[index]:
            position_mm = sensor.positions_mm[index] + rng.normal(0, 0.08, 3)
            yield from (
                "OK",
                *np.roll(sensor.quaternions[index], 1).round(7),
                *position_mm.round(3),
            )
        else:
            yield from ("Bad Fit", *["-3.697314E28"] * 7)
        yield from (0.1, 0)

    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, delimiter="\t")
        table.writerow(["Tools", *(cell for sensor in sensors for cell in (sensor.name, *columns))])
        for index in np.flatnonzero(sensors[0].times_s > -1e-6).tolist():
            table.writerow(
                [len(sensors), *(cell for sensor in sensors for cell in block(sensor, index))]
            )


def _write_camera(path: Path, camera: Camera, size: Size) -> None:
    storage = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", size[0])
    storage.write("image_height", size[1])
    storage.write("camera_matrix", camera.matrix)
    storage.write("distortion_coefficients", camera.distortion[None])
    path.write_text(storage.releaseAndGetString(), encoding="ascii")
