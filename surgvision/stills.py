"""Single frames out of a video, and pictures as files."""

from collections.abc import Collection, Iterator
from pathlib import Path

import cv2

from surgvision.arrays import Image
from surgvision.errors import InputError
from surgvision.formats.frames import Frame, Frames
from surgvision.progress import SILENT, Progress


def chosen_frames(
    video: Frames, indices: Collection[int], progress: Progress = SILENT
) -> Iterator[Frame]:
    """In order. Frames are counted from the start, since seeking can land on a neighbour."""
    wanted, last = set(indices), max(indices)
    for frame in progress.stage("Reading the video", 0, 1).over(video.frames(), last + 1):
        if frame.index in wanted:
            yield frame
        if frame.index == last:
            return
    raise InputError(f"The video has no frame {last}. Frames count from 0.")


def write_picture(path: Path, image: Image) -> None:
    path.write_bytes(cv2.imencode(path.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes())
