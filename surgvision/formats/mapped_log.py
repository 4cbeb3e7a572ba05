"""A table of poses, read as its mapping says."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import islice

import numpy as np

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.mapping import MAX_SENSORS, MappedSensor, Mapping, TimeUnit
from surgvision.formats.rows import Rows, read_rows, reading
from surgvision.formats.samples import Samples, require_order
from surgvision.formats.table import Table
from surgvision.geometry.poses import TrackerLog

_MM = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
_SECONDS = {"h": 3600.0, "min": 60.0, "s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_HALF_DAY_S = 12 * 3600


@dataclass(frozen=True)
class _Block:
    rows: Rows  # one for each sample
    numbers: Callable[[int], Array]


@dataclass(frozen=True)
class _Read:
    samples: Samples
    clocks: list[Array] = field(default_factory=list)  # lines, and seconds where the table has them


def read_mapped_log(table: Table, mapping: Mapping, most_blocks: int | None = None) -> TrackerLog:
    """`most_blocks` stops early, for a preview. A block is about two megabytes."""
    found: dict[str, _Read] = {}
    with reading(table.path):
        for block in islice(_blocks(table, mapping), most_blocks):
            clock = np.stack([block.rows.lines, _seconds(block, table, mapping)])
            for sensor in mapping.sensors:
                poses = _poses(block, table, mapping, sensor)
                for name, own in _turns(block.rows, table, mapping, sensor).items():
                    read = found.setdefault(name, _Read(Samples(name, mapping.rotation)))
                    read.samples.add(poses[own, :3], poses[own, 3:], block.rows.lines[own])
                    read.clocks.append(clock[:, own])
        if not found:
            raise InputError(f"{table.path.name} has no whole row. Export the log again.")
        times_s = [_times_s(np.hstack(read.clocks), mapping) for read in found.values()]
    zero_s = min(times[0] for times in times_s)
    sensors = zip(found.values(), times_s, strict=True)
    return TrackerLog(table.path.name, [read.samples.sensor(at - zero_s) for read, at in sensors])


def _blocks(table: Table, mapping: Mapping) -> Iterator[_Block]:
    last = max(map(table.index, mapping.columns))
    width = 4 if table.is_matrices else min(last + 2, len(table.columns))
    blocks = read_rows(table.path, table.dialect, table.first_line, width)
    if not table.is_matrices:
        yield from (_Block(rows, partial(rows.numbers, gaps=True)) for rows in blocks)
        return
    spare = np.empty((0, 4))  # the rows of a matrix that a block ended in
    for rows in blocks:
        cells = np.vstack([spare, np.column_stack([rows.numbers(at) for at in range(4)])])
        last_rows, whole = rows[3 - len(spare) :: 4], len(cells) // 4 * 4
        matrices, spare = cells[:whole].reshape(-1, 16), cells[whole:]
        for row in np.flatnonzero((matrices[:, 12:] != [0, 0, 0, 1]).any(axis=1))[:1]:
            raise last_rows.fault(row, "a matrix does not end in 0 0 0 1")
        if whole:
            yield _Block(last_rows, matrices.T.__getitem__)


def _poses(block: _Block, table: Table, mapping: Mapping, sensor: MappedSensor) -> Array:
    names = (*sensor.position, *sensor.rotation)
    poses = np.column_stack([block.numbers(table.index(name)) for name in names])
    is_missing = ~poses[:, :3].any(axis=1)
    if len(sensor.rotation) > 3:  # three zero angles are a rotation, but a zero quaternion is none
        is_missing |= ~poses[:, 3:].any(axis=1)
    if sensor.state and mapping.valid_state:
        states, which = block.rows.words(table.index(sensor.state))
        is_other = [state.casefold() != mapping.valid_state.casefold() for state in states]
        is_missing |= np.array(is_other)[which]
    poses[is_missing] = np.nan
    poses[:, :3] *= _MM[sensor.unit or mapping.unit]
    return poses


def _turns(rows: Rows, table: Table, mapping: Mapping, sensor: MappedSensor) -> dict[str, Array]:
    """The rows of each sensor that uses these columns."""
    if not mapping.sensor_column:
        return {sensor.name: np.ones(len(rows), bool)}
    names, which = rows.words(table.index(mapping.sensor_column))
    if len(names) > MAX_SENSORS:
        raise rows.fault(0, f"“{mapping.sensor_column}” has too many values to name sensors")
    prefix = f"{sensor.name} " if len(mapping.sensors) > 1 else ""
    return {prefix + name: which == index for index, name in enumerate(names)}


def _seconds(block: _Block, table: Table, mapping: Mapping) -> Array:
    def part(column: int, unit: TimeUnit) -> Array:
        if unit != "clock":
            return np.asarray(block.numbers(column) * _SECONDS[unit])
        stamps, which = block.rows.words(column)
        seconds = np.array(list(map(_clock_seconds, stamps)))[which]
        for row in np.flatnonzero(np.isnan(seconds))[:1]:
            cause = f"“{stamps[which[row]][:40]}” is not a time like 14:03:59.25, or an ISO date"
            raise block.rows.fault(row, cause)
        return np.asarray(seconds)

    parts = (part(table.index(name), unit) for name, unit in mapping.time.items())
    return sum(parts, np.zeros(len(block.rows)))


def _clock_seconds(stamp: str) -> float:
    if found := re.fullmatch(r"(\d\d?):(\d\d?):(\d\d?([.,]\d+)?)", stamp):
        return int(found[1]) * 3600 + int(found[2]) * 60 + float(found[3].replace(",", "."))
    try:
        moment = datetime.fromisoformat(stamp)
    except ValueError:
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _times_s(clock: Array, mapping: Mapping) -> Array:
    lines, seconds = clock
    if mapping.rate_hz:
        return np.arange(len(lines)) / mapping.rate_hz
    if {"h", "clock"} & set(mapping.time.values()):  # the hour starts again at midnight, or at one
        half_days = np.round(-np.diff(seconds, prepend=seconds[0]) / _HALF_DAY_S).clip(0, 2)
        seconds = seconds + _HALF_DAY_S * np.nan_to_num(half_days).cumsum()
    require_order(seconds, lines, "the time")
    if (stalls := np.flatnonzero(np.diff(seconds) == 0)).size >= max(3, len(seconds) * 0.45):
        raise ValueError(
            f"line {lines[stalls[0] + 1]:.0f}: the time stands still, here and in many rows. A "
            "spreadsheet may have rounded it, or sensors take turns and need a sensor column"
        )
    return np.asarray(seconds)
