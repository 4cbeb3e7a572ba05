"""How well predicted graphs agree with labelled ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.metrics import average_precision_score, roc_auc_score

from surgvision.arrays import Array
from surgvision.graphs.scenes import Node, Scene, Vocabulary, overlaps
from surgvision.graphs.words import NO_TARGET

_SAME_TOOL = 0.5


@dataclass(frozen=True)
class _Tool:
    node: Node
    scores: Array  # (interactions, tissues)


def score_graphs(
    truth: Sequence[Scene], predicted: Iterable[Scene], vocabulary: Vocabulary
) -> dict[str, Any]:
    """Over the labelled frames. A missed tool counts as wrong, and so does a spare one.

    A class that is never labelled has None for its scores, and stays out of every mean.
    """
    labelled = {
        (scene.sequence, scene.frame): _tools(scene, vocabulary)
        for scene in truth
        if scene.is_labelled
    }
    matches = [
        match
        for scene in predicted
        if (true := labelled.get((scene.sequence, scene.frame))) is not None
        for match in _match(true, _tools(scene, vocabulary))
    ]
    names = vocabulary.interactions
    true_tools = [tool for tools in labelled.values() for tool in tools]
    detection = _detection(matches, Counter(tool.node.name for tool in true_tools))
    # Nothing is known of what a tool with no edge does, so no answer for it is wrong.
    matches = [(found, true) for found, true in matches if not true or true.scores.any()]
    counts = sum((tool.scores.max(axis=1) for tool in true_tools), np.zeros(len(names)))
    acting = max(1, sum(bool(tool.scores.any()) for tool in true_tools))
    scores = np.reshape(
        [found.scores.max(axis=1) * found.node.score for found, _ in matches], (-1, len(names))
    )
    hits = np.reshape(
        [true.scores.max(axis=1) if true else np.zeros(len(names)) for _, true in matches],
        scores.shape,
    )
    said = (scores.argmax(axis=1)[:, None] == np.arange(len(names))) & (scores > 0)
    stated = said | (scores >= 0.5)  # a tool may do several things at once
    classes: list[dict[str, Any]] = [
        {
            "name": name,
            "count": int(count),
            "average_precision": _average_precision(hit, score, count),
            "recall": float(hit[says].sum() / count) if count else None,
            "precision": float(hit[says].mean()) if says.any() else None,
            "said": int(says.sum()),
            "taken_for": (hit @ stated).astype(int).tolist(),
        }
        for name, count, hit, score, says in zip(
            names, counts, hits.T, scores.T, stated.T, strict=True
        )
    ]
    best = [
        (
            found.scores.max() * found.node.score,
            true.scores.flat[found.scores.argmax()] if true else 0,
        )
        for found, true in matches
        if found.scores.any()
    ]
    confidences, triplets = np.reshape(best, (-1, 2)).T
    return {
        "tools": len(true_tools),
        "interaction_map": _mean(each["average_precision"] for each in classes),
        "recall": _mean((hits * said).sum(axis=0)[counts > 0] / counts[counts > 0]),
        "accuracy": float(hits[said].sum() / acting),
        "triplet_accuracy": float(triplets.sum() / acting),
        "detection_map50": detection,
        "paper_map": _mean(each["average_precision"] or 0 for each in classes),
        **_pooled(hits, scores),
        "calibration_error": _calibration_error(confidences, triplets),
        "classes": classes,
    }


def _tools(scene: Scene, vocabulary: Vocabulary) -> list[_Tool]:
    tissues = (*vocabulary.tissues, NO_TARGET)
    shape = (len(vocabulary.interactions), len(tissues))
    tools = {index: _Tool(scene.nodes[index], np.zeros(shape)) for index in scene.indices("tool")}
    for edge in scene.edges:
        tissue, scores = tissues.index(scene.nodes[edge.tissue].name), tools[edge.tool].scores
        scores[:, tissue] = np.maximum(
            scores[:, tissue], [edge.scores.get(name, 0) for name in vocabulary.interactions]
        )
    return list(tools.values())


def _match(true: list[_Tool], found: list[_Tool]) -> Iterator[tuple[_Tool, _Tool | None]]:
    """The most confident first, each with the free tool of its name that it overlaps most."""
    free = dict(enumerate(true))
    for tool in sorted(found, key=lambda tool: -tool.node.score):
        fits = {index: _fit(each.node, tool.node) for index, each in free.items()}
        best = max(fits, key=fits.__getitem__, default=None)
        yield tool, free.pop(best) if best is not None and fits[best] >= _SAME_TOOL else None


def _fit(true: Node, found: Node) -> float:
    if true.name != found.name or not true.box:
        return float(true.name == found.name)
    return float(overlaps(np.array(true.box), np.array(found.box))[0, 0]) if found.box else 0.0


def _average_precision(hits: Array, scores: Array, count: float) -> float | None:
    if not hits.any():
        return 0.0 if count else None
    return float(average_precision_score(hits, scores) * hits.sum() / count)


def _detection(matches: list[tuple[_Tool, _Tool | None]], counts: Counter[str]) -> float | None:
    def of(name: str) -> float | None:
        ranked = [
            (true is not None, found.node.score)
            for found, true in matches
            if found.node.name == name
        ]
        hits, scores = np.reshape(ranked, (-1, 2)).T
        return _average_precision(hits, scores, counts[name])

    return _mean(map(of, counts))


def _pooled(hits: Array, scores: Array) -> dict[str, float | None]:
    """The paper's other measures. They pool all classes, so the common ones flatter them."""
    if not 0 < hits.sum() < hits.size:
        return dict.fromkeys(("hinge", "paper_recall", "auc"))
    margins = logit(scores.clip(1e-4, 1 - 1e-4)) / 2
    return {
        "hinge": float((1 - (2 * hits - 1) * margins).clip(min=0).sum(axis=1).mean()),
        "paper_recall": float((scores[hits > 0] > 0.5).mean()),
        "auc": float(roc_auc_score(hits.ravel(), scores.ravel())),
    }


def _calibration_error(confidences: Array, hits: Array) -> float | None:
    """The gap between how sure and how often right the top triplets are, over ten bins."""
    gaps = np.bincount((confidences * 9.999).astype(int), confidences - hits)
    return float(np.abs(gaps).sum() / len(hits)) if len(hits) else None


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None
