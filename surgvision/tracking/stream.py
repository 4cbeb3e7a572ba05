"""`track` on a camera or a network stream."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from queue import Empty, Full, Queue
from threading import Event, Thread
from typing import Any

import av

from surgvision.errors import InputError
from surgvision.formats.frames import Frame, check_pixel_count, resize
from surgvision.options import TrackOptions
from surgvision.output import new_folder, write_report
from surgvision.progress import SILENT, Progress
from surgvision.segmentation.model import open_model
from surgvision.tracking.live import LiveTracker
from surgvision.tracking.track import run_facts
from surgvision.tracking.tracked import TrackedFrame
from surgvision.tracking.writer import write_tracks

_ADDRESS = re.compile(r"(rtsps?|rtmps?|rtp|srt|udp|tcp|https?)://", re.IGNORECASE)
_CAMERA = re.compile(r"(?:camera:|/dev/video)(\d+)")
_PROTOCOLS = "rtsp,rtsps,rtmp,rtmps,rtp,srtp,srt,udp,tcp,tls,http,https,crypto"  # and no files
_PATIENCE_S = 10.0
_WAITING_FRAMES = 25  # a burst is worked off; a tracker that stays behind skips the oldest


def is_live(source: str) -> bool:
    return bool(_ADDRESS.match(source) or _CAMERA.fullmatch(source))


def track_stream(
    source: str,
    model: Path,
    out: Path,
    options: TrackOptions = TrackOptions(),
    progress: Progress = SILENT,
    *,
    stop: Event | None = None,
    on_frame: Callable[[TrackedFrame], object] = lambda _: None,
) -> dict[str, Any]:
    """Runs until the source ends or `stop` is set, and keeps what it has tracked by then."""
    started, trained = time.monotonic(), open_model(model)
    if options.method != "fast":
        raise InputError("The paper's method is too slow for a live source. Record it first.")
    with new_folder(out) as folder, closing(_Source(source, stop or Event())) as live:
        frames = live.frames()
        if (first := next(frames, None)) is None:
            raise InputError(f"{live.name} sent no picture. {live.problem}".strip())
        tracker = LiveTracker(model, first.size)
        progress.log(f"Tracking {live.name} with {tracker.segmenter.description}.")

        def tracked() -> Iterator[TrackedFrame]:
            for each in map(tracker.step, chain([first], frames)):
                on_frame(each)
                yield each

        facts = write_tracks(folder, tracked(), [], masks=options.masks)
        if live.problem:
            progress.log(f"{live.name} broke off. {live.problem}")
        facts |= {"size": first.size, "source": live.name, "case": live.name, "inputs": {}}
        facts |= {"frames_skipped": live.skipped}
        facts |= run_facts(trained, tracker.segmenter, options, started)
        return write_report(folder, "tracks", facts)


class _Source:
    """Reads on a thread of its own, since a camera does not wait."""

    def __init__(self, source: str, stop: Event) -> None:
        # An address may hold a password or a token, which belong in no report or message.
        self.name = re.sub(r"(?<=://).*@|\?.*", "", source)
        self.problem, self.skipped = "", 0
        self._source, self._stop, self._closed = source, stop, Event()
        self._waiting: Queue[Frame] = Queue(_WAITING_FRAMES)
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def frames(self) -> Iterator[Frame]:
        while not self._stop.is_set() and (self._reader.is_alive() or not self._waiting.empty()):
            with suppress(Empty):
                yield self._waiting.get(timeout=0.1)

    def close(self) -> None:
        self._closed.set()
        self._reader.join(1)

    def _read(self) -> None:
        try:
            with self._open() as container:
                for frame in self._decode(container):
                    if self._closed.is_set():
                        return
                    self._offer(frame)
        except (av.FFmpegError, OSError) as error:
            self.problem = f"{error.strerror or 'It stopped answering'}."
        except (InputError, ValueError) as error:
            self.problem = str(error)

    def _open(self) -> av.container.InputContainer:
        if not (camera := _CAMERA.fullmatch(self._source)):
            settings = {"protocol_whitelist": _PROTOCOLS, "analyzeduration": "500000"}
            return av.open(self._source, "r", options=settings, timeout=_PATIENCE_S)
        if sys.platform == "darwin":
            return av.open(camera[1], "r", "avfoundation", {"framerate": "30"})
        return av.open(f"/dev/video{camera[1]}", "r", "v4l2")

    def _decode(self, container: av.container.InputContainer) -> Iterator[Frame]:
        if not container.streams.video:
            raise InputError("It holds no video.")
        stream = container.streams.video[0]
        index, time_s, step_s, previous_s = 0, 0.0, 1 / float(stream.guessed_rate or 25), 0.0
        for packet in container.demux(stream):
            with suppress(av.InvalidDataError):  # a packet was lost on the way
                for picture in stream.decode(packet):
                    stamp_s, size = picture.time or 0.0, (picture.width, picture.height)
                    check_pixel_count(size, Path(self.name))
                    if index:  # a clock that is missing or starts again counts as one step
                        time_s += stamp_s - previous_s if stamp_s > previous_s else step_s
                    pixels = partial(resize, picture.to_ndarray(format="rgb24"))
                    yield Frame(index, round(time_s, 6), f"{index:06d}", size, pixels)
                    index, previous_s = index + 1, stamp_s

    def _offer(self, frame: Frame) -> None:
        try:
            self._waiting.put(frame, timeout=0.02)
        except Full:
            with suppress(Empty):
                self._waiting.get_nowait()
                self.skipped += 1
            self._waiting.put(frame)
