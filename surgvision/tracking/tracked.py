"""What is known of the tools in one frame."""

from dataclasses import dataclass

from surgvision.arrays import Mask
from surgvision.formats.frames import Frame
from surgvision.tracking.fusion import Reading, Tip
from surgvision.tracking.poses import Pose, paint


@dataclass(frozen=True)
class TrackedFrame:
    frame: Frame
    poses: dict[int, Pose]  # the tools that are seen, by index from 0
    tips: dict[int, Tip]  # those, and the tools that only the tracker knows of
    reading: Reading | None

    def mask(self) -> Mask:
        return paint(self.poses, self.frame.size)
