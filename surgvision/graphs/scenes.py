"""A frame's graph. Labels and predictions have the same shape: a label is a score of 1."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from pydantic import TypeAdapter

from surgvision.arrays import Array, Image, Size
from surgvision.errors import InputError

Box = tuple[float, float, float, float]  # x1, y1, x2, y2 in pixels


@dataclass(frozen=True)
class Node:
    kind: Literal["tool", "tissue"]
    name: str
    box: Box | None
    score: float = 1.0

    @property
    def is_present(self) -> bool:
        """Fainter detections are mostly wrong. They are written out, but not shown or relied on."""
        return self.score >= 0.3


@dataclass(frozen=True)
class Edge:
    tool: int  # indices into the scene's nodes
    tissue: int
    scores: dict[str, float]


@dataclass(frozen=True)
class Scene:
    sequence: str
    frame: int
    time_s: float
    size: Size
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()
    is_labelled: bool = False  # an unlabelled frame is unknown, not empty
    pixels: Callable[[Size], Image] | None = None

    def indices(self, kind: str) -> list[int]:
        return [index for index, node in enumerate(self.nodes) if node.kind == kind]

    def question(self) -> "Scene":
        """The scene without its answer: no edges, and no tissue that is known only as a target."""
        nodes = tuple(node for node in self.nodes if node.kind == "tool" or node.box)
        return replace(self, nodes=nodes, edges=())

    def image(self, size: Size) -> Image:
        assert self.pixels
        return self.pixels(size)

    def unit_box(self, index: int) -> Array:
        """From 0 to 1. Something with no box is taken to fill the picture."""
        box = self.nodes[index].box
        return np.divide(box, self.size * 2) if box else np.array([0.0, 0, 1, 1])


@dataclass(frozen=True)
class Vocabulary:
    tools: tuple[str, ...]
    tissues: tuple[str, ...]
    interactions: tuple[str, ...]  # the idle one first
    tools_have_boxes: bool
    tissues_have_boxes: bool

    @property
    def detectable(self) -> list[tuple[Literal["tool", "tissue"], str]]:
        tissues = self.tissues if self.tissues_have_boxes else ()
        return [*(("tool", name) for name in self.tools), *(("tissue", name) for name in tissues)]

    def joined(self, other: "Vocabulary") -> "Vocabulary":
        """The words of both, if they are of the same kind."""
        if self.tissues_have_boxes != other.tissues_have_boxes:
            raise InputError("The vocabularies do not fit: one boxes tissues, and one names them.")
        if self.interactions[0] != other.interactions[0]:
            raise InputError(
                f"The vocabularies do not fit: one calls an idle tool {self.interactions[0]}, and "
                f"one {other.interactions[0]}."
            )
        return Vocabulary(
            tuple(dict.fromkeys(self.tools + other.tools)),
            tuple(dict.fromkeys(self.tissues + other.tissues)),
            tuple(dict.fromkeys(self.interactions + other.interactions)),
            self.tools_have_boxes and other.tools_have_boxes,
            self.tissues_have_boxes,
        )


@dataclass(frozen=True)
class GraphDataset:
    name: str
    vocabulary: Vocabulary
    sequences: dict[str, list[Scene]]
    problems: list[str] = field(default_factory=list)  # one for each file that was left out
    cases: dict[str, str] = field(default_factory=dict)  # where a sequence is not its own case
    is_synthetic: bool = False

    def case_of(self, sequence: str) -> str:
        return self.cases.get(sequence, sequence)

    @property
    def has_frames(self) -> bool:
        return any(scene.pixels for scenes in self.sequences.values() for scene in scenes)

    @property
    def contents(self) -> str:
        """What there is to learn from, in words."""
        if not self.vocabulary.tools_have_boxes:
            return "with tools named but not boxed" + (
                "" if self.has_frames else ", and no pictures"
            )
        return (
            "with pictures and boxes" if self.has_frames else "from boxes alone, with no pictures"
        )

    def scenes(self, names: Iterable[str]) -> list[Scene]:
        return [scene for name in names for scene in self.sequences[name]]


def vocabulary_from(stored: dict[str, Any]) -> Vocabulary:
    return TypeAdapter(Vocabulary).validate_python(stored)


def overlaps(boxes: Array, others: Array) -> Array:
    """(n, m) intersection over union."""
    first, second = np.reshape(boxes, (-1, 1, 4)), np.reshape(others, (1, -1, 4))
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(
        first[..., :2], second[..., :2]
    )
    common = sides.clip(min=0).prod(axis=2)
    areas = [(each[..., 2:] - each[..., :2]).prod(axis=2) for each in (first, second)]
    return np.asarray(common / np.maximum(areas[0] + areas[1] - common, 1e-9))
