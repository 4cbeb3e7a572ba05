"""What the slow, careful look found in a key frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from surgvision.arrays import Array


@dataclass(frozen=True)
class Lesson:
    """Maps run from 0 to 255."""

    tools: dict[int, Array]  # the probability of each tool that was outlined
    known: Array  # 0 where there may be a tool that was not outlined
    bars: Array  # along which SAM was prompted
    toolness: Array  # the probe's answer, to which they were fitted

    @property
    def target(self) -> Array:
        return np.asarray(np.max([np.zeros_like(self.known), *self.tools.values()], axis=0))

    def heading(self, tool: int) -> Array:
        return np.asarray(self.bars[tool, 0, :2] - self.bars[tool, 1, :2])


def save_lessons(folder: Path, lessons: dict[int, Lesson]) -> None:
    folder.mkdir()
    for frame, lesson in lessons.items():
        np.savez_compressed(
            folder / f"{frame:06d}.npz",
            numbers=list(lesson.tools),
            outlines=np.array(list(lesson.tools.values())),
            known=lesson.known,
            bars=lesson.bars,
            toolness=lesson.toolness,
        )


def load_lesson(folder: Path, frame: int) -> Lesson:
    with np.load(folder / f"{frame:06d}.npz", allow_pickle=False) as stored:
        tools = dict(zip(stored["numbers"].tolist(), stored["outlines"], strict=True))
        return Lesson(tools, stored["known"], stored["bars"], stored["toolness"])
