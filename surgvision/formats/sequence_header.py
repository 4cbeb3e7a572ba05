"""The header of a sequence. Read here, because the image libraries fail on one without pictures."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surgvision.arrays import Array
from surgvision.background import ahead
from surgvision.errors import InputError
from surgvision.formats.rows import NUMBER
from surgvision.formats.text import require_file

_BLOCK_BYTES, _MOST_FIELDS, _MOST_TRANSFORMS = 2**22, 1000, 256
_FIELD = re.compile(r"([^=:#]+?)\s*(?::=|[=:])(.*)")
_FRAME_PREFIX = "seq_frame"


@dataclass(frozen=True)
class Transform:
    """In blocks, as they were read."""

    frames: list[Array] = field(default_factory=list)
    rows: list[Array] = field(default_factory=list)  # (n, 3, 4)
    invalid: list[Array] = field(default_factory=list)  # frames


@dataclass
class Header:
    path: Path
    fields: dict[str, str] = field(default_factory=dict)  # by their names in lower case
    stamps: list[Array] = field(default_factory=list)  # blocks of (frame, seconds)
    transforms: dict[str, Transform] = field(default_factory=lambda: defaultdict(Transform))
    data_start: int = 0

    def times_s(self) -> Array:
        """Of each frame, from the first."""
        if self.stamps:
            stamps = np.concatenate(self.stamps)
            frames, stamps_s = stamps[stamps[:, 0].argsort()].T
            for frame in np.flatnonzero(frames != np.arange(len(frames)))[:1]:
                raise InputError(f"{self.path.name}: frame {frame} has no Timestamp of its own.")
        else:  # Slicer lists the times of a sequence of volumes in one field
            try:
                stamps_s = np.array(self.fields["axis 3 index values"].split() or "none", float)
            except (KeyError, ValueError):
                raise InputError(
                    f"{self.path.name} is not a sequence: no frame has a Timestamp."
                ) from None
        for frame in np.flatnonzero(~(np.diff(stamps_s, prepend=stamps_s[0]) >= 0))[:1]:
            raise InputError(f"{self.path.name}: the Timestamp goes backwards at frame {frame}.")
        return np.asarray(stamps_s - stamps_s[0])


def read_header(path: Path, most_blocks: int | None = None) -> Header:
    """`most_blocks` stops early, for a preview. A block is four megabytes."""
    require_file(path)
    header = Header(path)
    try:
        for size, plain, names, values in ahead(islice(map(_split, _blocks(path)), most_blocks), 2):
            header.data_start += size
            found = filter(None, map(_FIELD.match, plain))
            header.fields |= {each[1].lower(): each[2].strip() for each in found}
            _take_frames(header, names, values)
            if len(header.fields) > _MOST_FIELDS:
                raise ValueError(f"its header has more than {_MOST_FIELDS:,} fields")
    except pa.ArrowInvalid:
        raise InputError(
            f"{path.name}: a line is not of the form Seq_Frame0000_Name = value."
        ) from None
    except ValueError as error:
        raise InputError(f"{path.name}: {error}.") from None
    return header


def _blocks(path: Path) -> Iterator[bytes]:
    """Whole lines, up to where the pictures begin."""
    with path.open("rb") as file:
        is_nrrd = b"NRRD" in file.peek(8)[:8]
        while block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES):
            if is_nrrd:
                blank = re.search(rb"\n\r?\n", b"\n" + block)
                end = blank.end() - 1 if blank else None
            else:
                at = block.lower().find(b"elementdatafile")
                end = None if at < 0 else block.find(b"\n", at) + 1 or len(block)
            if b"\0" in block[:end] or (len(block) == 2 * _BLOCK_BYTES and not end):
                raise ValueError("it does not begin with a sequence's header, as lines of UTF-8")
            yield block[: end or block.rfind(b"\n") + 1]  # without a line that was cut short
            if end:
                return


def _split(block: bytes) -> tuple[int, list[str], pa.StringArray, pa.StringArray]:
    """The block's size, its other lines, and the names and values of the frames' fields."""
    text = block.decode("utf-8-sig", "replace")
    lines = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([text]), "\n").values)
    is_frame = pc.starts_with(lines, _FRAME_PREFIX, ignore_case=True)
    of_frames = lines.filter(is_frame)
    mark = "=" if pc.all(pc.match_substring(of_frames, "=")).as_py() else ":"
    halves = pc.split_pattern(of_frames, mark, max_splits=1)
    names = pc.ascii_rtrim(pc.list_element(halves, 0), " \t:")
    values = pc.ascii_ltrim_whitespace(pc.list_element(halves, 1))
    return len(block), lines.filter(pc.invert(is_frame)).to_pylist(), names, values


def _take_frames(header: Header, names: pa.StringArray, values: pa.StringArray) -> None:
    halves = pc.split_pattern(pc.utf8_slice_codeunits(names, len(_FRAME_PREFIX)), "_", max_splits=1)
    frames = np.asarray(pc.list_element(halves, 0).cast(pa.uint32()))
    kinds = pc.list_element(halves, 1).dictionary_encode()
    if len(kinds.dictionary) > _MOST_FIELDS:
        raise ValueError(f"a frame has more than {_MOST_FIELDS:,} fields")
    for index, name in enumerate(kinds.dictionary.to_pylist()):
        rows = np.flatnonzero(np.asarray(kinds.indices) == index)
        own, lowered = frames[rows], name.lower()
        if lowered == "timestamp":
            header.stamps.append(np.column_stack([own, _numbers(values.take(rows), 1, own, name)]))
        elif lowered.endswith("transform"):
            matrices = _numbers(values.take(rows), 16, own, name).reshape(-1, 4, 4)
            header.transforms[name[:-9]].frames.append(own)
            header.transforms[name[:-9]].rows.append(matrices[:, :3].copy())
        elif lowered.endswith("transformstatus"):
            is_other = pc.not_equal(pc.ascii_lower(values.take(rows)), "ok")
            header.transforms[name[:-15]].invalid.append(own[np.asarray(is_other)])
    if len(header.transforms) > _MOST_TRANSFORMS:
        raise ValueError(f"it names more than {_MOST_TRANSFORMS} transforms")


def _numbers(values: pa.StringArray, count: int, frames: Array, name: str) -> Array:
    if b"," in bytes(values.buffers()[2]):
        values = pc.replace_substring(values, ",", ".")
    words = pc.ascii_split_whitespace(values)
    wrong = np.flatnonzero(np.asarray(pc.list_value_length(words)) != count)
    if not wrong.size:
        try:
            return np.asarray(words.values.cast(pa.float64())).reshape(-1, count)
        except pa.ArrowInvalid:
            wrong = (
                np.flatnonzero(~np.asarray(pc.match_substring_regex(words.values, NUMBER))) // count
            )
    expected = "a number" if count == 1 else f"{count} numbers"
    raise ValueError(f"in frame {frames[wrong[0]]}, {name[:80]} is not {expected}")
