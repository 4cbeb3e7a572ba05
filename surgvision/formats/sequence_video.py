"""The pictures that a PLUS or 3D Slicer sequence carries, as they are stored."""

import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from surgvision.arrays import Array, Image, Size
from surgvision.errors import InputError
from surgvision.formats.frames import Pixels, check_pixel_count, resize
from surgvision.formats.sequence_header import Header, read_header
from surgvision.formats.text import require_file

_BYTES = ("met_uchar", "uchar", "unsigned char", "uint8", "uint8_t")
_ANY_DEFLATE = 32 + zlib.MAX_WBITS  # MetaImage wraps it as zlib, and NRRD as gzip


class SequenceVideo:
    def __init__(self, path: Path, header: Header | None = None) -> None:
        header = header or read_header(path)
        fields = header.fields
        self.path = path
        self._channels, width, height, count = _shape(header)
        self.size = self.stored_size = (width, height)
        check_pixel_count(self.size, path)
        encoding = fields.get("encoding", fields.get("compresseddata", "false")).lower()
        if fields.get("elementtype", fields.get("type", "")).lower() not in _BYTES:
            raise _refusal(path, "its pixels are not of 8 bits")
        if encoding not in ("raw", "false", "true", "gz", "gzip"):
            raise _refusal(path, f"its encoding is {encoding[:20]}, not raw or gzip")
        self._is_compressed = encoding not in ("raw", "false")
        self._data, self._start = _data_file(header)
        if not self._is_compressed:  # a recording that was cut short has fewer than it says
            count = min(count, (self._data.stat().st_size - self._start) // self._frame_bytes)
        self._times_s = header.times_s()[:count]
        if next(self.pictures(), None) is None:
            raise _refusal(path, "no picture of it can be read")
        steps_s = np.diff(np.unique(self._times_s))
        self.rate = 1 / float(np.median(steps_s)) if steps_s.size else 1.0
        self.duration_s = float(self._times_s[-1]) + 1 / self.rate

    def __len__(self) -> int:
        return len(self._times_s)

    @property
    def _frame_bytes(self) -> int:
        return self.size[0] * self.size[1] * self._channels

    def pictures(self) -> Iterator[tuple[float, Pixels]]:
        with self._data.open("rb") as file:
            file.seek(self._start)
            read = _Inflating(file).read if self._is_compressed else file.read
            for time_s in self._times_s.tolist():
                if len(content := read(self._frame_bytes)) < self._frame_bytes:
                    return
                picture = np.frombuffer(content, np.uint8).reshape(*self.size[::-1], -1)
                yield time_s, partial(_pixels, picture)


def has_pictures(header: Header) -> bool:
    return min(_sizes(header), default=0) > 0


def _pixels(picture: Array, size: Size) -> Image:
    return resize(picture[..., [0, 0, 0] if picture.shape[2] == 1 else [0, 1, 2]].copy(), size)


def _sizes(header: Header) -> list[int]:
    words = header.fields.get("dimsize", header.fields.get("sizes", "")).split()
    return [int(word) if word.isdecimal() else 0 for word in (word[:12] for word in words)]


def _shape(header: Header) -> tuple[int, int, int, int]:
    """Channels, width, height and frames."""
    if not has_pictures(header):
        raise _refusal(header.path, "it holds poses alone")
    sizes, kinds = _sizes(header), header.fields.get("kinds", "domain").lower().split()
    if "sizes" in header.fields and kinds and kinds[0] not in ("domain", "space", "list"):
        channels, *sizes = sizes
    else:
        stated = header.fields.get("elementnumberofchannels", "1")
        channels = {"1": 1, "3": 3, "4": 4}.get(stated, 0)
    is_flat = len(sizes) >= 3 and sizes[2:-1] in ([], [1]) and kinds[:1] != ["list"]
    if not is_flat or channels not in (1, 3, 4):
        raise _refusal(header.path, "it is not one flat grey or colour picture after another")
    return channels, sizes[0], sizes[1], sizes[-1]


def _data_file(header: Header) -> tuple[Path, int]:
    name = header.fields.get("elementdatafile", header.fields.get("data file", "LOCAL"))
    if name.upper() == "LOCAL":
        return header.path, header.data_start
    if Path(name).name != name or len(name.encode()) > 255:
        raise _refusal(header.path, "its pictures are in a file that does not lie beside it")
    require_file(header.path.parent / name)
    return header.path.parent / name, 0


def _refusal(path: Path, cause: str) -> InputError:
    return InputError(f"{path.name} is not a video: {cause}.")


class _Inflating:
    """Gives as much as is asked for, however far the rest would expand."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._stream = file, zlib.decompressobj(_ANY_DEFLATE)

    def read(self, size: int) -> bytes:
        content = bytearray()
        while len(content) < size:
            if self._stream.eof:  # PLUS starts a new stream each time that it appends
                packed, self._stream = self._stream.unused_data, zlib.decompressobj(_ANY_DEFLATE)
            else:
                packed = self._stream.unconsumed_tail
            packed = packed or self._file.read(2**16)
            try:
                piece = self._stream.decompress(packed, size - len(content))
            except zlib.error:
                break
            if not (piece or packed):
                break
            content += piece
        return bytes(content)
