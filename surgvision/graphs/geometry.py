"""What boxes alone say about each row: place, contact, company and motion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surgvision.arrays import Array
from surgvision.graphs.history import link, nearness
from surgvision.graphs.pairs import pairs
from surgvision.graphs.scenes import Scene, Vocabulary, overlaps

_HISTORY_S = (2.0, 8.0)


@dataclass(frozen=True)
class Rows:
    """The rows of one unbroken stretch."""

    geometry: Array
    times_s: Array
    tracks: Array


def describe(questions: Sequence[Scene], vocabulary: Vocabulary) -> Rows | None:
    found = [
        (scene, tool, tissue, tracks[tool])
        for scene, tracks in zip(questions, link(questions), strict=True)
        for tool, tissue in pairs(scene, vocabulary)
    ]
    if not found:
        return None
    times_s = np.array([scene.time_s for scene, *_ in found])
    keys = [
        (track, tissue is not None and scene.nodes[tissue].name)
        for scene, _, tissue, track in found
    ]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    tracks = np.array([numbers[key] for key in keys])
    place, contact, company, names = map(
        np.array, zip(*(_row(*each[:3], vocabulary) for each in found), strict=True)
    )
    motion = _motion(np.hstack([place, contact[:, :4]]), times_s, tracks)
    changing = np.hstack([place, contact, company, motion])
    history = [nearness(times_s, tracks, width_s) @ changing for width_s in _HISTORY_S]
    unusual = (changing - history[-1])[:, : place.shape[1] + contact.shape[1]]
    geometry = np.hstack([names, changing, *history, unusual]).astype(np.float32)
    return Rows(geometry, times_s, tracks)


def tip(box: Array) -> Array:
    """A guess at the working end: the side of the box away from the picture's nearer edges."""
    room = np.stack([box[:2], 1 - box[2:]]) + 0.02
    return np.asarray(box[2:] - (box[2:] - box[:2]) * room[0] / room.sum(axis=0))


def _row(scene: Scene, tool: int, tissue: int | None, vocabulary: Vocabulary) -> tuple[Array, ...]:
    box = scene.unit_box(tool)
    around = np.array([0.0, 0, 1, 1]) if tissue is None else scene.unit_box(tissue)
    end, sides, room = tip(box), box[2:] - box[:2], around[2:] - around[:2]
    place = np.r_[
        end, sides, box, sides.prod() ** 0.5, np.arctan2(*sides), np.linalg.norm(end - 0.5)
    ]

    common = (np.minimum(box[2:], around[2:]) - np.maximum(box[:2], around[:2])).clip(min=0).prod()
    depth = np.r_[end - around[:2], around[2:] - end]
    contact = np.r_[
        around,
        room.prod() ** 0.5,
        common / sides.prod(),
        common / room.prod(),
        depth,
        depth.min(),
        np.linalg.norm(end - (around[:2] + room / 2)),
    ]

    others = [
        other for other in scene.indices("tool") if other != tool and scene.nodes[other].is_present
    ]
    boxes = np.reshape([scene.unit_box(other) for other in others], (-1, 4))
    apart = np.array([np.linalg.norm(tip(other) - end) for other in boxes])
    present = [
        sum(scene.nodes[other].name == name for other in others) for name in vocabulary.tools
    ]
    company = np.r_[len(others), apart.min(initial=1), overlaps(box, boxes).max(initial=0), present]

    target = None if tissue is None else scene.nodes[tissue].name
    names = [name == scene.nodes[tool].name for name in vocabulary.tools]
    names += [name == target for name in vocabulary.tissues if vocabulary.tissues_have_boxes]
    return place, contact, company, np.array(names, float)


def _motion(values: Array, times_s: Array, tracks: Array) -> Array:
    """The mean size of the change a second, towards the sightings before and after."""
    motion = np.zeros_like(values)
    for track in np.unique(tracks):
        rows = np.flatnonzero(tracks == track)
        if len(rows) > 1:
            steps = (
                np.abs(np.diff(values[rows], axis=0))
                / np.diff(times_s[rows]).clip(min=1e-3)[:, None]
            )
            motion[rows] = (np.vstack([steps[:1], steps]) + np.vstack([steps, steps[-1:]])) / 2
    return np.sqrt(motion)
