"""The dense conditional random field of Krähenbühl and Koltun, which snaps a mask to edges."""

from importlib.util import find_spec

import numpy as np

from surgvision.arrays import Array, Image
from surgvision.progress import Progress

_MISSING = (
    "The paper's CRF step is left out, because pydensecrf2 is not installed. It needs a C++ "
    "compiler: install one, and then surgweb[crf]."
)
_ROUNDS = 5
# Reaches are shares of the picture's diagonal, so that half the size gives the same result.
_SMOOTH_REACH, _ALIKE_REACH, _ALIKE_GREYS = 0.0033, 0.02, 13
_SMOOTH_WEIGHT, _ALIKE_WEIGHT = 3, 3
_SUREST = 0.9


def has_crf() -> bool:
    return find_spec("pydensecrf") is not None


def crf_facts(progress: Progress) -> dict[str, bool]:
    if not has_crf():
        progress.log(_MISSING)
    return {"crf": has_crf()}


def dense_crf(image: Image, probabilities: Array, diagonal_px: float) -> Array:
    """(classes, height, width) in and out. `image` may be cut from a picture of this diagonal."""
    if not has_crf():
        return probabilities
    from pydensecrf.densecrf import DenseCRF2D

    classes, height, width = probabilities.shape
    field = DenseCRF2D(width, height, classes)
    energy = -np.log(probabilities.clip(1 - _SUREST, _SUREST)).reshape(classes, -1)
    field.setUnaryEnergy(np.ascontiguousarray(energy, np.float32))
    field.addPairwiseGaussian(_SMOOTH_REACH * diagonal_px, _SMOOTH_WEIGHT)
    field.addPairwiseBilateral(
        _ALIKE_REACH * diagonal_px, _ALIKE_GREYS, np.array(image, order="C"), _ALIKE_WEIGHT
    )
    return np.array(field.inference(_ROUNDS)).reshape(probabilities.shape)
