"""Tools linked from frame to frame. Time is in seconds, and nothing is carried across a gap."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from scipy.optimize import linear_sum_assignment

from surgvision.arrays import Array
from surgvision.graphs.scenes import Scene

GAP_S = 10.0
REACH_S = 30.0  # nothing looks further than this before or after a frame
_STRETCH_FRAMES = 300
Extra = TypeVar("Extra")


def link(scenes: Sequence[Scene]) -> list[dict[int, int]]:
    """For each scene, the track of each tool node. A tool follows the nearest one of its name."""
    last: dict[int, tuple[float, str, Array]] = {}
    tracks, count = [], 0
    for scene in scenes:
        last = {track: seen for track, seen in last.items() if 0 < scene.time_s - seen[0] <= GAP_S}
        tools, open_tracks = scene.indices("tool"), list(last)
        costs = np.array(
            [
                np.abs(scene.unit_box(tool) - box).sum()
                + 0.05 * (scene.time_s - time_s)
                + 99 * (name != scene.nodes[tool].name)
                for tool in tools
                for time_s, name, box in last.values()
            ]
        ).reshape(len(tools), len(last))
        found = {
            tools[row]: open_tracks[column]
            for row, column in zip(*linear_sum_assignment(costs), strict=True)
            if costs[row, column] < 99
        }
        for tool in tools:
            if tool not in found:
                found[tool], count = count, count + 1
            last[found[tool]] = (scene.time_s, scene.nodes[tool].name, scene.unit_box(tool))
        tracks.append(found)
    return tracks


def nearness(times_s: Array, groups: Array, width_s: float) -> Array:
    """(n, n) weights that average over about `width_s`, within each group."""
    apart_s = np.abs(times_s[:, None] - times_s)
    weights = np.exp(-apart_s / width_s) * (groups[:, None] == groups) * (apart_s <= REACH_S / 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def stretches(
    items: Iterable[tuple[Scene, Extra]],
) -> Iterator[tuple[list[tuple[Scene, Extra]], slice]]:
    """Bounded pieces of a stream that never span a gap, each with the slice of it that is new.

    The rest of a piece is there as context, so that a frame's answer does not depend on the cuts.
    """
    held: list[tuple[Scene, Extra]] = []
    start = 0
    for item in items:
        scene = item[0]
        if held and (
            scene.sequence != held[-1][0].sequence or scene.time_s - held[-1][0].time_s > GAP_S
        ):
            yield held, slice(start, len(held))
            held, start = [], 0
        held.append(item)
        end = start + _STRETCH_FRAMES
        if len(held) > end and scene.time_s - held[end][0].time_s > 2 * REACH_S:
            yield held, slice(start, end)
            kept = sum(held[end][0].time_s - each.time_s > 2 * REACH_S for each, _ in held)
            held, start = held[kept:], end - kept
    if held:
        yield held, slice(start, len(held))
