"""Tools linked from frame to frame. Time is in seconds, and nothing is carried across a gap."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.optimize import linear_sum_assignment

from surgvision.arrays import Array
from surgvision.graphs.scenes import Scene

GAP_S = 10.0
REACH_S = 30.0  # nothing looks further than this before or after a frame
_STRETCH_FRAMES = 300
_NEVER = 99
Extra = TypeVar("Extra")


@dataclass(eq=False)
class Track:
    name: str
    number: int  # the lowest that no other open track of this name had
    time_s: float  # of the latest sighting
    box: Array


def link(scenes: Iterable[Scene], *, with_tissues: bool = False) -> Iterator[dict[int, Track]]:
    """For each scene, the track of each tool node. A tool follows the nearest one of its name."""
    tracks: list[Track] = []
    for scene in scenes:
        tracks = [track for track in tracks if 0 < scene.time_s - track.time_s <= GAP_S]
        nodes = [
            (index, node.name, scene.unit_box(index))
            for index, node in enumerate(scene.nodes)
            if node.kind == "tool" or (with_tissues and node.box)
        ]
        costs = np.array(
            [
                np.abs(box - track.box).sum()
                + 0.05 * (scene.time_s - track.time_s)
                + 0.2 * (track.number - 1)  # a second track is often a mistake of a moment ago
                + _NEVER * (name != track.name)
                for _, name, box in nodes
                for track in tracks
            ]
        ).reshape(len(nodes), len(tracks))
        found = {
            nodes[row][0]: tracks[column]
            for row, column in zip(*linear_sum_assignment(costs), strict=True)
            if costs[row, column] < _NEVER
        }
        for index, name, box in nodes:
            if index not in found:
                taken = {track.number for track in tracks if track.name == name}
                number = min(set(range(1, len(taken) + 2)) - taken)
                tracks.append(found.setdefault(index, Track(name, number, scene.time_s, box)))
            found[index].time_s, found[index].box = scene.time_s, box
        yield found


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
