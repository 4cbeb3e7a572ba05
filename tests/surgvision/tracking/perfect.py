"""Small synthetic recordings, followed with their true masks in place of a network's."""

from dataclasses import replace

import numpy as np

from surgvision.formats.frames import resize
from surgvision.formats.images import read_mask
from surgvision.geometry.clock import THUMBNAIL
from surgvision.recording import open_recording
from surgvision.synthetic.recording import make_recording
from surgvision.tracking.alignment import Glimpse, refine, rough_alignment
from surgvision.tracking.follow import Follower, Segmented
from tests.samples import SCENE

SMALL = replace(SCENE, size=(240, 192))


class Perfect:
    def __init__(self, folder, **changes):
        self.scene = replace(SMALL, **changes)
        make_recording(folder, self.scene)
        self.folder, self.tips_mm = folder, np.load(folder / "truth/tips.npy")
        self.masks = [read_mask(path) for path in sorted(folder.glob("truth/*.png"))]
        self.frames = [
            Segmented(frame, frame.pixels(frame.size), 255 * mask.clip(0, 1))
            for frame, mask in zip(open_recording(folder).video.frames(), self.masks, strict=True)
        ]
        self.times_s = np.array([each.frame.time_s for each in self.frames])

    def align(self):
        """From the video's colours, and then from the masks."""
        glimpses = [
            Glimpse(each.frame.time_s, each.image, each.probability) for each in self.frames
        ]
        thumbnails = np.stack([resize(each.image, THUMBNAIL) for each in self.frames])
        return refine(
            rough_alignment(open_recording(self.folder), self.times_s, thumbnails), glimpses
        )

    def follow(self, alignment=None):
        follower = Follower(alignment and alignment.rig)
        readings = alignment.readings(self.times_s) if alignment else [None] * len(self.frames)
        return [
            follower.step(replace(each, reading=reading))
            for each, reading in zip(self.frames, readings, strict=True)
        ]
