"""How each row looks: the backbone's patches, averaged over four places."""

import numpy as np

from surgvision.arrays import Array
from surgvision.dino import CHANNELS
from surgvision.graphs.geometry import tip
from surgvision.graphs.pairs import pairs
from surgvision.graphs.scenes import Scene, Vocabulary

WIDTH = 4 * CHANNELS


def appearance(question: Scene, patches: Array, vocabulary: Vocabulary) -> Array:
    """(rows, WIDTH): the tool, its working end, its surroundings, and the tissue or picture."""
    rows = []
    for tool, tissue in pairs(question, vocabulary):
        box = question.unit_box(tool)
        end, half = tip(box), (box[2:] - box[:2]) / 2
        tissue_box = np.array([0, 0, 1, 1]) if tissue is None else question.unit_box(tissue)
        places = (
            box,
            np.r_[end - 0.1, end + 0.1],
            np.r_[box[:2] - half, box[2:] + half],
            tissue_box,
        )
        rows.append([_average(patches, place) for place in places])
    return np.array(rows, np.float32).reshape(-1, WIDTH)


def _average(patches: Array, box: Array) -> Array:
    def covered(count: int, start: float, end: float) -> Array:
        edges = np.clip(np.arange(count + 1) / count, start, end)
        return np.asarray(np.diff(edges) + 1e-9, np.float32)

    weights = np.outer(covered(patches.shape[0], *box[1::2]), covered(patches.shape[1], *box[::2]))
    return np.asarray(np.tensordot(weights / weights.sum(), patches))
