"""Graphs as a clinician reads them: each tool in its own lane, with a steady answer or none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import tee
from typing import Literal

import numpy as np

from surgvision.arrays import Array, Size
from surgvision.graphs.history import link, stretches
from surgvision.graphs.scenes import Box, Edge, Node, Scene, Vocabulary
from surgvision.graphs.words import NO_TARGET

Status = Literal["reviewed", "predicted", "uncertain", "unknown"]
_SURE = 0.5  # an interaction is stated when it is likelier than not
_STEADY_S = 1.0  # an answer that lasts no longer than this, between two like ones, is flicker


@dataclass(frozen=True)
class Thing:
    """A tool or a boxed tissue. Its name and number make its lane: grasper 1, grasper 2."""

    kind: Literal["tool", "tissue"]
    name: str
    number: int
    box: Box | None
    acts: tuple[str, ...] = ()  # the best guess, where the status is uncertain
    target: str | None = None
    status: Status = "unknown"
    probability: float | None = None

    @property
    def lane(self) -> tuple[str, int]:
        return self.name, self.number

    @property
    def is_stated(self) -> bool:
        return self.status in ("reviewed", "predicted")


@dataclass(frozen=True)
class Moment:
    frame: int
    time_s: float
    things: tuple[Thing, ...]
    author: str | None = None

    def thing(self, lane: tuple[str, int]) -> Thing | None:
        return next((each for each in self.things if each.lane == lane), None)


def slot(time_s: float, step_s: float) -> int:
    """Which of a video's samples a time belongs to."""
    return int(time_s / step_s + 1e-3)


def labelled_moments(scenes: Iterable[Scene], vocabulary: Vocabulary) -> Iterator[Moment]:
    for scene, numbers in _numbered(scene for scene in scenes if scene.is_labelled):
        things = (_thing(scene, *each, vocabulary) for each in numbers.items())
        certain = (
            replace(each, status="reviewed", probability=None) if each.acts else each
            for each in things
        )
        yield Moment(scene.frame, scene.time_s, tuple(certain))


def predicted_moments(
    scenes: Iterable[Scene], vocabulary: Vocabulary, step_s: float
) -> Iterator[Moment]:
    for held, new in stretches(_numbered(map(_without_faint, scenes))):
        lanes: dict[tuple[str, int], dict[int, Thing]] = defaultdict(dict)
        for at, (scene, numbers) in enumerate(held):
            for index, number in numbers.items():
                thing = _thing(scene, index, number, vocabulary)
                lanes[thing.lane][at] = thing
        times_s = [scene.time_s for scene, _ in held]
        counts = [Counter(node.name for node in scene.nodes) for scene, _ in held]
        steady = [
            _steadied(lane, times_s, [each[name] for each in counts], step_s)
            for (name, _), lane in sorted(lanes.items())
        ]
        for at, (scene, _) in list(enumerate(held))[new]:
            yield Moment(
                scene.frame, scene.time_s, tuple(lane[at] for lane in steady if at in lane)
            )


def scene_of(moment: Moment, sequence: str, size: Size, vocabulary: Vocabulary) -> Scene:
    """Every box, and the interactions that are stated: none that is uncertain or unknown."""
    nodes = [Node(each.kind, each.name, each.box) for each in moment.things]
    edges = []
    for tool, thing in enumerate(moment.things):
        if thing.is_stated:
            if vocabulary.tissues_have_boxes:
                fitting = [
                    index
                    for index, node in enumerate(nodes)
                    if node.kind == "tissue" and thing.target in (None, node.name)
                ]
            else:
                if (target := Node("tissue", thing.target or NO_TARGET, None)) not in nodes:
                    nodes.append(target)
                fitting = [nodes.index(target)]
            edges += [Edge(tool, tissue, dict.fromkeys(thing.acts, 1.0)) for tissue in fitting]
    return Scene(sequence, moment.frame, moment.time_s, size, tuple(nodes), tuple(edges), True)


def _without_faint(scene: Scene) -> Scene:
    kept = [index for index, node in enumerate(scene.nodes) if node.is_present]
    edges = (
        Edge(kept.index(edge.tool), kept.index(edge.tissue), edge.scores)
        for edge in scene.edges
        if edge.tool in kept and edge.tissue in kept
    )
    return replace(scene, nodes=tuple(scene.nodes[index] for index in kept), edges=tuple(edges))


def _numbered(scenes: Iterable[Scene]) -> Iterator[tuple[Scene, dict[int, int]]]:
    """For each tool and boxed tissue, its number among those of its name."""
    scenes, again = tee(scenes)
    for scene, tracks in zip(scenes, link(again, with_tissues=True), strict=True):
        yield scene, {index: track.number for index, track in tracks.items()}


def _thing(scene: Scene, index: int, number: int, vocabulary: Vocabulary) -> Thing:
    node, names = scene.nodes[index], vocabulary.interactions
    box = node.box and _rounded(np.array(node.box))
    thing = Thing(node.kind, node.name, number, box)
    if not (edges := [edge for edge in scene.edges if edge.tool == index]):
        return thing
    scores = np.array([[edge.scores.get(name, 0) for name in names] for edge in edges])
    if vocabulary.tissues_have_boxes:  # idle means idle towards every tissue
        chances = np.r_[scores[:, 0].min(), scores[:, 1:].max(axis=0)]
    else:  # each edge holds one target's share
        chances = scores.sum(axis=0).clip(max=1)
    best = int(chances.argmax())
    held = sorted({best, *np.flatnonzero(chances >= _SURE).tolist()} - {0}) if best else [0]
    target = scene.nodes[edges[scores[:, best].argmax()].tissue].name
    return replace(
        thing,
        acts=tuple(names[each] for each in held),
        target=target if best and target != NO_TARGET else None,
        status="predicted" if chances[best] >= _SURE else "uncertain",
        probability=round(float(chances[best]), 2),
    )


def _steadied(
    lane: dict[int, Thing], times_s: Sequence[float], namesakes: Sequence[int], step_s: float
) -> dict[int, Thing]:
    """Fills a short absence, overrules a short change of mind, and drops a lone sighting.

    A tool is not absent while as many of its name are in view: it has only changed lanes.
    """
    reach_s, steady = max(_STEADY_S, step_s) + 1.5 * step_s, dict(lane)
    for before in sorted(lane):
        first = steady[before]
        for after in range(before + 2, len(times_s)):
            if times_s[after] - times_s[before] > reach_s:
                break
            if not (last := lane.get(after)):
                continue
            for at in range(before + 1, after):
                if at in lane or namesakes[at] < namesakes[before]:
                    share = (at - before) / (after - before)
                    steady[at] = _between(first, last, steady.get(at), share)
    if len(times_s) == 1:
        return steady
    return {at: thing for at, thing in steady.items() if at - 1 in steady or at + 1 in steady}


def _between(first: Thing, last: Thing, found: Thing | None, share: float) -> Thing:
    if found is None:
        ends = np.array([first.box, last.box]) if first.box and last.box else None
        return replace(first, box=None if ends is None else _rounded([1 - share, share] @ ends))
    agree = (first.acts, first.status) == (last.acts, last.status)
    if not agree or (found.acts, found.status) == (first.acts, first.status):
        return found
    return replace(first, box=found.box)


def _rounded(box: Array) -> Box:
    x1, y1, x2, y2 = box.round().tolist()
    return x1, y1, x2, y2
