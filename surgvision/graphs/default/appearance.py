"""How each row looks: the backbone's patches, averaged over a few places."""

import numpy as np

from surgvision.arrays import Array
from surgvision.graphs.geometry import tip
from surgvision.graphs.pairs import pairs
from surgvision.graphs.scenes import Scene, Vocabulary


def appearance(question: Scene, patches: Array, vocabulary: Vocabulary) -> Array:
    """For each row: the tool, its working end, its surroundings, and the tissue if it has a box.

    The whole picture is left out, since it says more about which patient this is.
    """
    rows = []
    for tool, tissue in pairs(question, vocabulary):
        box = question.unit_box(tool)
        end, half = tip(box), (box[2:] - box[:2]) / 2
        places = [box, np.r_[end - 0.1, end + 0.1], np.r_[box[:2] - half, box[2:] + half]]
        places += [] if tissue is None else [question.unit_box(tissue)]
        rows.append(np.concatenate([_average(patches, place) for place in places]))
    return np.array(rows, np.float32)


def _average(patches: Array, box: Array) -> Array:
    def covered(count: int, start: float, end: float) -> Array:
        edges = np.clip(np.arange(count + 1) / count, start, end)
        return np.asarray(np.diff(edges) + 1e-9, np.float32)

    weights = np.outer(covered(patches.shape[0], *box[1::2]), covered(patches.shape[1], *box[::2]))
    return np.asarray(np.tensordot(weights / weights.sum(), patches))
