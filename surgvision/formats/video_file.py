"""A file that FFmpeg decodes."""

from array import array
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
from surgvision.formats.frames import Pixels, check_pixel_count, resize
from surgvision.formats.text import require_file

# FFmpeg will also "play" text, stills, and lists of other files.
_NOT_VIDEO = ("tty", "bin", "xbin", "adf", "idf", "image2", "_pipe", "concat", "hls", "dash")
_LONGEST_LEAD_IN, _LONGEST_REORDERING_S = 600, 1.0
_MOST_FRAMES_TO_RECOUNT = 5000  # beyond that, a count that is one or two high beats the wait
_QUARTER_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class VideoFile:
    def __init__(self, path: Path) -> None:
        require_file(path)
        self.path = path
        with self.open() as container:
            stream = container.streams.video[0]
            check_pixel_count((stream.width, stream.height), path)
            if (decoded := next(_decode(container), None)) is None:
                raise self._not_a_video("no frame of it can be decoded")
            first, self._first_s = decoded
            self.stored_size: Size = (first.width, first.height)
            self.rate = float(stream.guessed_rate or 25)
            self.is_interlaced = first.interlaced_frame
            self.quarter_turns = round(first.rotation / 90) % 4
            square = (round(first.width * (stream.sample_aspect_ratio or 1)), first.height)
        check_pixel_count(square, path)
        self.size: Size = (square[1], square[0]) if self.quarter_turns % 2 else square

    @cached_property
    def _extent(self) -> tuple[int, float]:
        """Counted from the packets, because headers are often wrong."""
        stamps, is_damaged = array("d"), False
        with self.open() as container:
            is_avi = container.format.name == "avi"
            for packet in packets(container):
                if packet.size and not packet.is_discard:
                    time_s = packet_time_s(packet)
                    stamps.append(np.nan if time_s is None else time_s)
                    is_damaged |= packet.is_corrupt
        stamps_s = np.asarray(stamps)
        restarts = (np.diff(stamps_s) < -_LONGEST_REORDERING_S).any()
        if not is_avi and self._first_s is not None:  # a capture may begin between key frames
            is_early = stamps_s[:_LONGEST_LEAD_IN] < self._first_s
            stamps_s = np.delete(stamps_s, np.flatnonzero(is_early))
        if restarts or (is_damaged and len(stamps_s) < _MOST_FRAMES_TO_RECOUNT):
            times_s = [time_s for time_s, _ in self.pictures()]
            return len(times_s), times_s[-1] + 1 / self.rate
        known_s = stamps_s[np.isfinite(stamps_s)]
        span_s = np.ptp(known_s) if known_s.size else 0
        return len(stamps_s), float(span_s or (len(stamps_s) - 1) / self.rate) + 1 / self.rate

    def __len__(self) -> int:
        return self._extent[0]

    @property
    def duration_s(self) -> float:
        return self._extent[1]

    def pictures(self) -> Iterator[tuple[float, Pixels]]:
        converter = VideoReformatter()  # one for all frames: setting it up costs more than using it
        time_s, zero_s, previous = 0.0, 0.0, None
        with self.open() as container:
            for index, (picture, stamp_s) in enumerate(_decode(container)):
                if previous is not None and stamp_s is not None and stamp_s > previous:
                    time_s = stamp_s - zero_s
                else:  # the first frame, or a clock that is missing or has started again
                    time_s += 1 / self.rate if index else 0
                    zero_s = (stamp_s or 0) - time_s
                previous = stamp_s
                yield time_s, _Pixels(picture, converter, self.quarter_turns)

    @contextmanager
    def open(self) -> Iterator[InputContainer]:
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
        if halvings > 2 and not self.picture.interlaced_frame:
            picture = self.converter.reformat(
                self.picture, width, height, "rgb24", interpolation="AREA", threads=1
            )
        else:
            picture = self.converter.reformat(self.picture, format="rgb24", threads=1)
        image = picture.to_ndarray()
        image = resize(
            _one_field(image) if self.picture.interlaced_frame else image, (width, height)
        )
        return (
            cv2.rotate(image, _QUARTER_TURNS[self.quarter_turns]) if self.quarter_turns else image
        )


def _one_field(image: Image) -> Image:
    """The two fields show different moments, which would comb the edge of a moving tool."""
    top, whole = image[::2], image.copy()
    if len(top) > 1:
        whole[1:-1:2] = cv2.addWeighted(top[:-1], 0.5, top[1:], 0.5, 0)
    return whole


def packets(container: InputContainer) -> Iterator[av.Packet]:
    try:
        yield from container.demux(container.streams.video[0])
    except av.InvalidDataError:  # a truncated end
        yield av.Packet()


def packet_time_s(packet: av.Packet) -> float | None:
    return (
        None if packet.pts is None or not packet.time_base else float(packet.pts * packet.time_base)
    )


def _decode(container: InputContainer) -> Iterator[tuple[av.VideoFrame, float | None]]:
    # AVI stamps packets in the order stored, so reordered frames come out with shuffled times.
    slots: deque[float | None] = deque()
    is_avi = container.format.name == "avi"
    decoder = container.streams.video[0].codec_context
    for packet in packets(container):
        try:
            pictures = decoder.decode(packet)
        except av.InvalidDataError:  # players skip a damaged packet too
            continue
        if is_avi and packet.size:
            slots.append(packet_time_s(packet))
        for picture in pictures:
            if picture.pts is None or not (time_base := container.streams.video[0].time_base):
                yield picture, slots.popleft() if slots else None
            else:
                yield picture, slots.popleft() if slots else float(picture.pts * time_base)
