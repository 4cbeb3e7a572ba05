"""What a synthetic recording shows, and how its tools truly move."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from surgvision.arrays import Array, Size
from surgvision.geometry.camera import Camera
from surgvision.geometry.poses import Sensor, rigid
from surgvision.geometry.rig import Rig, TrackedTool

TIP_MM, AXIS = np.array([0.0, 2.0, 280.0]), np.array([0.0, 0.0, 1.0])
HAND_EYE = rigid(Rotation.from_rotvec([0.2, -0.3, 0.9]).as_matrix(), np.array([6, -11, -290.0]))
# In the camera's frame: where each tool enters the body, and the middle of where its end works.
_FORCEPS = {
    "Grasper": ([-110.0, 45.0, 25.0], [-11.0, 1.0, 72.0]),
    "Dissector": ([115.0, 20.0, 30.0], [12.0, -3.0, 74.0]),
}
_CROSSING = {
    "Grasper": ([-100.0, 75.0, 25.0], [6.0, -6.0, 72.0]),
    "Dissector": ([105.0, 70.0, 30.0], [-6.0, -6.0, 74.0]),
}
_NEEDLE = {"Needle": ([-100.0, -35.0, 15.0], [-5.0, 2.0, 72.0])}
_PROBE, _PROBE_DIAMETER_MM = ([40.0, -110.0, 35.0], [20.0, -6.0, 76.0]), 10.0
_WITHDRAWN_MM = 70.0
Span = tuple[float, float]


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
    clock_drift: float = 0.0  # the seconds that the log gains in each second
    field_error: float = 0.0  # mm of error for each mm that a tip is from the middle of the view
    crossing: bool = False  # the two tools cross
    needle: bool = False  # one needle and an ultrasound probe, in place of the two tools
    needle_diameter_mm: float = 2.5
    inserted_mm: float = 0.0  # how deep the needle goes, in the middle third of the video
    away_s: Span | None = None  # when every tool is out of the picture
    smoke_s: Span | None = None  # when nothing can be seen

    def hidden_mm(self, times_s: Array) -> Array:
        third_s = self.seconds / 3
        return self.inserted_mm * _pulse(times_s, (third_s, 2 * third_s), third_s / 2)

    def smoke(self, times_s: Array) -> Array:
        return _pulse(times_s, self.smoke_s, 0.2)


@dataclass(frozen=True)
class Truth:
    """Its sensors are timed by the video's clock."""

    rig: Rig
    probe: TrackedTool | None  # as a body in the picture


def true_motion(scene: Scene, times_s: Array, rng: Generator) -> Truth:
    def wander(reach: float) -> Array:
        hertz, phase = rng.uniform(0.06, 0.55, (4, 3)), rng.uniform(0, 2 * np.pi, (4, 3))
        moments_s = times_s[:, None, None] + scene.clock_offset_s
        waves = np.sin(2 * np.pi * hertz * moments_s + phase) * (0.15 / hertz) ** 0.7
        return np.asarray(scene.motion * reach * waves.sum(axis=1) / 2)

    def sensor(port: int, poses: Array) -> Sensor:
        turns = Rotation.from_matrix(poses[:, :3, :3]).as_quat()
        return Sensor(f"Port {port}", times_s, poses[:, :3, 3], turns)

    def held(port: int, trocar_mm: Array, end_mm: Array, beyond_mm: Array) -> Sensor:
        z = (end_mm - trocar_mm) / np.linalg.norm(end_mm - trocar_mm, axis=1, keepdims=True)
        x = np.cross([0, 1, 0], z)
        x /= np.linalg.norm(x, axis=1, keepdims=True)
        rotation, tip_mm = np.stack([x, np.cross(z, x), z], axis=2), end_mm + beyond_mm[:, None] * z
        return sensor(port, tracker_from_camera @ rigid(rotation, tip_mm - rotation @ TIP_MM))

    turning = Rotation.from_rotvec([2.6, 0.3, 0.2]) * Rotation.from_rotvec(wander(0.01))
    tracker_from_camera = rigid(turning.as_matrix(), np.add([20, -35, -160], wander(1)))
    beyond_mm = scene.hidden_mm(times_s) - _WITHDRAWN_MM * _pulse(times_s, scene.away_s, 0.8)
    places = _NEEDLE if scene.needle else _CROSSING if scene.crossing else _FORCEPS
    diameter_mm = scene.needle_diameter_mm if scene.needle else scene.diameter_mm
    tools = []
    for port, (name, (trocar_mm, middle_mm)) in enumerate(places.items(), start=11):
        end_mm = middle_mm + wander(10) * [0.8, 1.2, 0.7]
        moving = held(port, np.array(trocar_mm), end_mm, beyond_mm)
        tools.append(TrackedTool(name, moving, TIP_MM, AXIS, diameter_mm))
    probe = None
    if scene.needle:
        moving = held(12, np.array(_PROBE[0]), _PROBE[1] + wander(4), np.zeros(len(times_s)))
        probe = TrackedTool("Probe", moving, TIP_MM, AXIS, _PROBE_DIAMETER_MM)
    scope = sensor(10, tracker_from_camera @ HAND_EYE)
    return Truth(Rig(_camera(scene.size), scope, HAND_EYE, tools), probe)


def _camera(size: Size) -> Camera:
    (width, height), focal = size, 0.9 * size[0]
    matrix = np.array([[focal, 0, width / 2 + 2], [0, focal, height / 2 - 3], [0, 0, 1]])
    return Camera("pinhole", matrix, np.array([-0.12, 0.03, 0, 0, 0]), size)


def _pulse(times_s: Array, span_s: Span | None, ramp_s: float) -> Array:
    """1 within the span, falling smoothly to 0 on either side."""
    if span_s is None:
        return np.zeros(len(times_s))
    outside = np.maximum(span_s[0] - times_s, times_s - span_s[1]) / ramp_s
    return np.asarray((1 + np.cos(np.pi * outside.clip(0, 1))) / 2)
