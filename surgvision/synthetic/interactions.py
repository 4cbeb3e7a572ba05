"""Synthetic operations: two tools act on an organ by a script, so every interaction is known."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from surgvision.arrays import Array, Image, Mask
from surgvision.formats.frames import resize
from surgvision.formats.graph_marks import write_marks
from surgvision.formats.manifest import MANIFEST, Manifest, write_manifest
from surgvision.formats.mp4 import write_mp4
from surgvision.graphs.scenes import Box, Edge, Node, Scene, Vocabulary
from surgvision.progress import SILENT, Progress
from surgvision.synthetic.painting import MARGIN, Look, paint_frame, paint_tissue

VOCABULARY = Vocabulary(
    ("grasper", "scissors"),
    ("gallbladder",),
    ("idle", "grasping", "retraction", "cutting", "cauterization"),
    tools_have_boxes=True,
    tissues_have_boxes=True,
)
_SIZE, _FPS = (512, 384), 12
_ORGAN_RADII, _TRAVEL_S = (72, 50), 0.4
_LOOKS = (Look(40, 150, 0.6), Look(150, 210, 0.1))
_TROCARS = np.array([[-90.0, 330], [600, 300]])
# For each tool: what it does in turn, and where its tip then is, from the organ's middle.
_SCRIPTS = (
    {
        ("idle",): (-170, 90),
        ("grasping",): (-42, 8),
        ("grasping", "retraction"): (-105, -62),
    },
    {("idle",): (180, 70), ("cutting",): (28, 30), ("cauterization",): (24, -24)},
)


@dataclass(frozen=True)
class _Pose:
    acts: tuple[str, ...]
    tip: Array


class Operation:
    def __init__(self, seed: int, seconds: float) -> None:
        self.name, self._rng = f"Synthetic operation {seed + 1}", np.random.default_rng(seed)
        self._tissue = paint_tissue(_SIZE, self._rng)
        self._middle = np.divide(_SIZE, 2) + self._rng.uniform(-20, 20, 2)
        # Each tool changes what it does half way between two samples.
        self._changes_s = [
            np.cumsum(self._rng.integers(3, 7, int(seconds) + 1)) - 0.5 for _ in _SCRIPTS
        ]
        self._phases = self._rng.uniform(0, 2 * np.pi, (2, 2))

    def scene(self, frame: int, time_s: float) -> Scene:
        image, mask, organ, poses = self._paint(time_s)
        nodes = [Node("tissue", VOCABULARY.tissues[0], _box(organ))]
        nodes += [
            Node("tool", name, _box(mask == number))
            for number, name in enumerate(VOCABULARY.tools, start=1)
        ]
        edges = (Edge(tool, 0, dict.fromkeys(pose.acts, 1.0)) for tool, pose in enumerate(poses, 1))
        pixels = partial(resize, image)
        return Scene(self.name, frame, time_s, _SIZE, tuple(nodes), tuple(edges), True, pixels)

    def _pose(self, tool: int, time_s: float) -> _Pose:
        script, changes_s = list(_SCRIPTS[tool].items()), self._changes_s[tool]
        turn = int(changes_s.searchsorted(time_s))
        (_, before), (acts, place) = script[(turn - 1) % len(script)], script[turn % len(script)]
        way = min(1, (time_s - changes_s[turn - 1]) / _TRAVEL_S) if turn else 1
        tremor = 9 * np.sin(time_s * np.array([0.9, 1.3]) + self._phases[tool])
        return _Pose(acts, self._middle + np.add(before, way * np.subtract(place, before)) + tremor)

    def _paint(self, time_s: float) -> tuple[Image, Mask, Array, list[_Pose]]:
        poses = [self._pose(tool, time_s) for tool in range(len(_SCRIPTS))]
        grasper, scissors = poses
        pull = 0.4 * (grasper.tip - self._middle) * ("retraction" in grasper.acts)
        x, y = np.indices(self._tissue.shape[:2], dtype=np.float32)[::-1] - MARGIN
        middle = self._middle + pull
        depth = (
            1 - ((x - middle[0]) / _ORGAN_RADII[0]) ** 2 - ((y - middle[1]) / _ORGAN_RADII[1]) ** 2
        )
        colour = np.multiply.outer(0.6 + 0.5 * depth.clip(0), np.array([120, 165, 130], np.float32))
        tissue = self._tissue + (12 * depth).clip(0, 0.85)[..., None] * (colour - self._tissue)
        if "cauterization" in scissors.acts:
            glow = np.exp(-((x - scissors.tip[0]) ** 2 + (y - scissors.tip[1]) ** 2) / 500)
            tissue += glow[..., None] * (250 - tissue)
        bars = np.array(
            [[[*pose.tip, 11], [*end, 22]] for pose, end in zip(poses, _TROCARS, strict=True)]
        )
        image, mask = paint_frame(
            tissue.astype(np.float32), _SIZE, np.zeros(2), bars, self._rng, _LOOKS
        )
        return image, mask, depth[MARGIN:-MARGIN, MARGIN:-MARGIN] > 0, poses


def make_graph_dataset(folder: Path, operations: int = 4, seconds: int = 30) -> None:
    made = [Operation(seed, seconds) for seed in range(operations)]
    scenes = ((each.scene(second, second), None) for each in made for second in range(seconds))
    write_marks(folder, scenes, VOCABULARY, {}, synthetic=True)


def make_operation(
    folder: Path, seed: int, seconds: float = 36, progress: Progress = SILENT
) -> None:
    """A recording folder with a video and no log."""
    folder.mkdir(parents=True)
    operation, count = Operation(seed, seconds), round(seconds * _FPS)
    frames = progress.stage("Painting a synthetic operation", 0, 1).over(range(count), count)
    pictures = ((each / _FPS, operation.scene(each, each / _FPS).image(_SIZE)) for each in frames)
    write_mp4(folder / "video.mp4", pictures, _SIZE, _FPS)
    write_manifest(
        folder / MANIFEST, Manifest(video="video.mp4", case=operation.name, synthetic=True)
    )


def _box(mask: Array) -> Box:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return x, y, x + width, y + height
