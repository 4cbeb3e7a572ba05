"""Video, as it is displayed: upright, with square pixels, in presentation order."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from surgvision.arrays import Image, Size
from surgvision.errors import InputError
from surgvision.formats.frames import Frame, check_pixel_count, resize
from surgvision.formats.text import require_file

# FFmpeg will also "play" text, stills, and lists of other files.
_NOT_VIDEO = ("tty", "bin", "xbin", "adf", "idf", "image2", "_pipe", "concat", "hls", "dash")
_QUARTER_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Video:
    def __init__(self, path: Path) -> None:
        require_file(path)
        self.path = path
        with self._open() as container:
            stream = container.streams.video[0]
            check_pixel_count((stream.width, stream.height), path)
            first = next((picture for picture, _ in _decode(container)), None)
            if first is None:
                raise self._not_a_video("no frame of it can be decoded")
            self.stored_size: Size = (first.width, first.height)
            self.rate = float(stream.guessed_rate or 25)
            self._quarter_turns = round(first.rotation / 90) % 4
            square = (round(first.width * (stream.sample_aspect_ratio or 1)), first.height)
        check_pixel_count(square, path)
        self.size: Size = (square[1], square[0]) if self._quarter_turns % 2 else square

    @cached_property
    def _extent(self) -> tuple[int, float]:
        """Counted from the packets, because headers are often wrong."""
        count, first, last = 0, np.inf, -np.inf
        with self._open() as container:
            for packet in _packets(container):
                if packet.size and not packet.is_discard:
                    count += 1
                    if (time_s := _time_s(packet)) is not None:
                        first, last = min(first, time_s), max(last, time_s)
        return count, (last - first if last > first else (count - 1) / self.rate) + 1 / self.rate

    def __len__(self) -> int:
        return self._extent[0]

    @property
    def duration_s(self) -> float:
        return self._extent[1]

    def frames(self) -> Iterator[Frame]:
        converter = VideoReformatter()  # one for all frames: setting it up costs more than using it
        time_s, zero_s, previous = 0.0, 0.0, None
        with self._open() as container:
            for index, (picture, stamp_s) in enumerate(_decode(container)):
                if previous is not None and stamp_s is not None and stamp_s > previous:
                    time_s = stamp_s - zero_s
                else:  # the first frame, or a clock that is missing or has started again
                    time_s += 1 / self.rate if index else 0
                    zero_s = (stamp_s or 0) - time_s
                previous = stamp_s
                pixels = _Pixels(picture, converter, self._quarter_turns)
                yield Frame(index, round(time_s, 6), f"{index:06d}", self.size, pixels)

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        with self.path.open("rb") as file:
            try:  # with no protocol allowed, a playlist cannot open another file or address
                container = av.open(file, "r", options={"protocol_whitelist": "none"})
            except (av.FFmpegError, OSError, ValueError):
                raise self._not_a_video("it is damaged, empty, or another kind of file") from None
            with container:
                streams = container.streams.video
                if container.format.name.endswith(_NOT_VIDEO) or not streams:
                    raise self._not_a_video("it holds no moving picture")
                if streams[0].codec_context is None:
                    raise self._not_a_video("its codec is not one that FFmpeg decodes")
                streams[0].thread_type = "AUTO"
                yield container

    def _not_a_video(self, cause: str) -> InputError:
        return InputError(
            f"{self.path.name} is not a video: {cause}. Give the recorder's own file, such as "
            "an MP4, AVI, MOV or MKV."
        )


@dataclass(frozen=True)
class _Pixels:
    picture: av.VideoFrame
    converter: VideoReformatter
    quarter_turns: int

    def __call__(self, size: Size) -> Image:
        width, height = size[::-1] if self.quarter_turns % 2 else size
        # Shrinking by half in FFmpeg is cheaper than converting every pixel of a large picture.
        halvings = max(1, min(self.picture.width // width, self.picture.height // height))
        if halvings > 2:
            picture = self.converter.reformat(
                self.picture, width, height, "rgb24", interpolation="AREA", threads=1
            )
        else:
            picture = self.converter.reformat(self.picture, format="rgb24", threads=1)
        image = resize(picture.to_ndarray(), (width, height))
        return (
            cv2.rotate(image, _QUARTER_TURNS[self.quarter_turns]) if self.quarter_turns else image
        )


def _packets(container: InputContainer) -> Iterator[av.Packet]:
    try:
        yield from container.demux(container.streams.video[0])
    except av.InvalidDataError:  # a truncated end
        yield av.Packet()


def _time_s(packet: av.Packet) -> float | None:
    return (
        None if packet.pts is None or not packet.time_base else float(packet.pts * packet.time_base)
    )


def _decode(container: InputContainer) -> Iterator[tuple[av.VideoFrame, float | None]]:
    # AVI stamps packets in the order stored, so reordered frames come out with shuffled times.
    slots: deque[float | None] = deque()
    is_avi = container.format.name == "avi"
    decoder = container.streams.video[0].codec_context
    for packet in _packets(container):
        try:
            pictures = decoder.decode(packet)
        except av.InvalidDataError:  # players skip a damaged packet too
            continue
        if is_avi and packet.size:
            slots.append(_time_s(packet))
        for picture in pictures:
            if picture.pts is None or not (time_base := container.streams.video[0].time_base):
                yield picture, slots.popleft() if slots else None
            else:
                yield picture, slots.popleft() if slots else float(picture.pts * time_base)
