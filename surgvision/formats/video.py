"""Video, as it is displayed: upright, with square pixels, in presentation order."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from surgvision.arrays import Size
from surgvision.errors import InputError
from surgvision.formats.blanks import blanked, blanks_over
from surgvision.formats.frames import Frame, Part
from surgvision.formats.suffixes import SEQUENCE_SUFFIXES
from surgvision.formats.video_file import VideoFile


class Video:
    """One file, a sequence, a folder of frames, or several of these that follow one another.

    A recording.toml stands for the video that it names, which gives any video a single path.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.parts = _listed_parts(path) if path.suffix == ".toml" else [_open_part(path)]
        self.blanks = blanks_over(path)
        first, *others = self.parts
        self.size: Size = first.size
        self.stored_size: Size = first.stored_size
        self.rate = first.rate
        for part in others:
            if part.size != self.size:
                raise InputError(
                    f"{part.path.name} is {part.size[0]}×{part.size[1]}, but {first.path.name} is "
                    f"{self.size[0]}×{self.size[1]}. The parts of one video must be of one size."
                )

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    @cached_property
    def duration_s(self) -> float:
        return sum(part.duration_s for part in self.parts)

    def frames(self) -> Iterator[Frame]:
        index, start_s = 0, 0.0
        for part in self.parts:
            time_s = 0.0
            for time_s, pixels in part.pictures():
                at_s = round(start_s + time_s, 6)
                yield Frame(
                    index, at_s, f"{index:06d}", self.size, blanked(pixels, self.blanks, at_s)
                )
                index += 1
            start_s += time_s + 1 / part.rate


# The other readers are imported only for the videos that need them, which keeps `inspect` quick.
def _listed_parts(path: Path) -> list[Part]:
    from surgvision.formats.manifest import read_manifest

    manifest = read_manifest(path)
    return [_open_part(path.parent / name, manifest.frame_rate_hz) for name in manifest.video_parts]


def _open_part(path: Path, frame_rate_hz: float | None = None) -> Part:
    if path.is_dir():
        from surgvision.formats.frame_folder import FrameFolder

        return FrameFolder(path, frame_rate_hz)
    if path.suffix.lower() in SEQUENCE_SUFFIXES:
        from surgvision.formats.sequence_video import SequenceVideo

        return SequenceVideo(path)
    return VideoFile(path)
