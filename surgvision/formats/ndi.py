"""Logs from NDI Track and ToolBox (Aurora, Polaris, Vega)."""

import csv
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.text import read_start, read_text
from surgvision.geometry.poses import Sensor, TrackerLog

MAX_LOG_BYTES = 2**31
_HEADER = re.compile(r'^[\t,; "]*tools[ "]*([\t,;]).*\bframe\b', re.IGNORECASE | re.MULTILINE)
_QUATERNION, _EULER, _POSITION = ("q0", "qx", "qy", "qz"), ("rz", "ry", "rx"), ("tx", "ty", "tz")
_AURORA_HZ, _AURORA_COUNTS_PER_SAMPLE, _POLARIS_HZ = 320, 8, 60
_FARTHEST_MM = 1e6  # a missing pose is written as -3.697314E28


@dataclass
class _Block:
    """One sensor's columns, and the samples read from them so far."""

    name: str
    columns: dict[str, int]
    pose_names: tuple[str, ...]
    poses: "array[float]" = field(default_factory=lambda: array("d"))

    def __post_init__(self) -> None:
        self._pose_cells = itemgetter(*(self.columns[name] for name in self.pose_names))
        self._missing = [np.nan] * len(self.pose_names)

    def add(self, row: list[str]) -> None:
        state = row[self.columns["state"]].strip().lower()
        if state == "ok":
            self.poses.extend(map(_number, self._pose_cells(row)))
        elif state[:1].isalpha() or not state:
            self.poses.extend(self._missing)
        else:
            raise ValueError(f"“{state}” stands where a State should: the columns have shifted")

    def sensor(self, times_s: Array, path: Path) -> Sensor:
        poses = np.frombuffer(self.poses).reshape(len(times_s), -1)
        valid = np.abs(poses).max(axis=1) < _FARTHEST_MM
        turns, quaternions = poses[valid, :-3], np.full((len(poses), 4), np.nan)
        if self.pose_names[:3] == _EULER:
            quaternions[valid] = Rotation.from_euler("ZYX", turns, degrees=True).as_quat()
        elif np.allclose(np.linalg.norm(turns, axis=1), 1, atol=0.05):
            quaternions[valid] = Rotation.from_quat(turns, scalar_first=True).as_quat()
        else:
            raise InputError(
                f"{path.name}: Q0, Qx, Qy and Qz of “{self.name}” are not rotations. A spreadsheet "
                "may have changed the decimal marks. Use the file as the tracker wrote it."
            )
        return Sensor(
            self.name, times_s, np.where(valid[:, None], poses[:, -3:], np.nan), quaternions
        )


def read_ndi_log(path: Path) -> TrackerLog:
    text = read_text(path, MAX_LOG_BYTES)
    header = _HEADER.search(text)
    if header is None:
        raise InputError(
            f"{path.name} is not an NDI Track log: no row starts with “Tools” and names a Frame "
            "column. Export the log from NDI Track or ToolBox."
        )
    rows = csv.reader(_lines(text, header.start()), delimiter=header[1])
    lines_above = text.count("\n", 0, header.start())
    try:
        blocks = _find_blocks(next(rows))
        frames, seconds = _read_samples(rows, blocks)
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path.name}, line {lines_above + rows.line_num}: {error}.") from None
    if not frames.size:
        raise InputError(f"{path.name} has a header but no samples. Export the log again.")
    times_s = _clock(frames, seconds)
    return TrackerLog(path.name, [block.sensor(times_s, path) for block in blocks])


def sensor_names(path: Path) -> list[str]:
    """From the header alone, for suggestions; none if the file is not such a log."""
    with suppress(InputError, ValueError, csv.Error):
        text = read_start(path, 2**16)
        if header := _HEADER.search(text):
            cells = next(csv.reader(_lines(text, header.start()), delimiter=header[1]))
            return [block.name for block in _find_blocks(cells)]
    return []


def _lines(text: str, start: int) -> Iterator[str]:
    return (line[0] for line in re.compile(r"[^\n]*\n|[^\n]+").finditer(text, start))


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        raise ValueError(f"“{cell[:40]}” is not a number") from None


def _find_blocks(header: list[str]) -> list[_Block]:
    names = [cell.strip().lower() for cell in header]
    starts = [index for index, name in enumerate(names) if name == "frame"]
    blocks = []
    for start, end in zip(starts, [*starts[1:], len(names)], strict=True):
        label = header[start - 1].strip()
        if not label or "stray" in label.lower():
            continue
        # Backwards, so that the sensor's own State and Tx win over those of its markers.
        columns = {names[index]: index for index in reversed(range(start, end))}
        pose_names = (*(_EULER if "rz" in columns else _QUATERNION), *_POSITION)
        if absent := [name for name in ("state", *pose_names) if name not in columns]:
            raise ValueError(f"“{label}” has no {absent[0].title()} column")
        blocks.append(_Block(label, columns, pose_names))
    if not blocks:
        raise ValueError("the header names no sensor")
    return blocks


def _read_samples(rows: Iterator[list[str]], blocks: list[_Block]) -> tuple[Array, Array]:
    frame_column, time_column = blocks[0].columns["frame"], blocks[0].columns.get("time [sec]")
    width = blocks[-1].columns["tz"] + 2  # a cell after Tz shows that Tz itself is whole
    width = min(width, max(blocks[-1].columns.values()) + 1)
    frames, seconds = array("d"), array("d")
    for row in filter(_has_content, rows):
        if len(row) < width:
            if any(map(_has_content, rows)):
                raise ValueError(f"the row before this one has {len(row)} cells, not {width}")
            break  # the recording stopped in the middle of its last line
        frame = _number(row[frame_column])
        if not frame >= (frames[-1] if frames else 0):
            raise ValueError("Frame goes backwards. Keep the rows in order, one session to a file")
        frames.append(frame)
        if time_column is not None:
            seconds.append(_number(row[time_column]))
        for block in blocks:
            block.add(row)
    return np.array(frames), np.array(seconds)


def _has_content(row: list[str]) -> bool:
    return any(map(str.strip, row))


def _clock(frames: Array, seconds: Array) -> Array:
    """Seconds from the first sample. Frame is a clock too, at a rate that the file leaves out."""
    steps = np.diff(frames)
    if seconds.size and (np.diff(seconds)[steps > 0] > 0).all():  # not rounded by a spreadsheet
        return np.asarray(np.maximum.accumulate(seconds) - seconds[0])
    is_aurora = (steps % _AURORA_COUNTS_PER_SAMPLE == 0).sum() >= 0.9 * steps.size
    rate_hz = _AURORA_HZ if is_aurora else _POLARIS_HZ
    counts, span_s = frames[-1] - frames[0], np.ptp(seconds) if seconds.size else 0
    if span_s >= 2 and abs(counts / rate_hz - span_s) > 2 + span_s / 100:  # a faster Vega
        rate_hz = counts / span_s
    return np.asarray((frames - frames[0]) / rate_hz)
