"""A linear probe that tells tool from tissue in each patch of a frame."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from surgvision import dino
from surgvision.arrays import Array, Image, Size
from surgvision.device import best_device
from surgvision.formats.frames import resize

_AREA = 448 * 364
_RIDGE = 0.03
_COLOUR_WEIGHT = 4.0


class Probe:
    def __init__(self, images: Iterable[Image]) -> None:
        network = dino.Dino()
        described, colours = [], []
        for image in images:
            patches = network.patches(
                resize(image, dino.input_size((image.shape[1], image.shape[0]), _AREA))
            )
            self.size = (patches.shape[1], patches.shape[0])
            described.append(patches.flatten(end_dim=1))
            colours.append(_colours(image, self.size))
        patches = torch.cat([_standard(described), _COLOUR_WEIGHT * _standard(colours)], dim=1)
        self._patches = torch.nn.functional.pad(patches, (0, 1), value=10.0)

    def fit(self, targets: Array, weights: Array) -> Array:
        """Logistic regression on (frames, patches) targets. Gives (frames, rows, columns)."""
        wanted, weight = (
            torch.tensor(each.ravel(), dtype=torch.float32).to(best_device())
            for each in (targets, weights)
        )
        weight = weight / weight.sum()
        ridge = _RIDGE * torch.eye(self._patches.shape[1], device=best_device())
        coefficients = torch.zeros_like(self._patches[0])
        for _ in range(6):  # Newton's method
            found = (self._patches @ coefficients).sigmoid()
            slope = self._patches.T @ (weight * (found - wanted)) + ridge @ coefficients
            curvature = (self._patches.T * (weight * found * (1 - found))) @ self._patches + ridge
            coefficients = coefficients - torch.linalg.solve(curvature, slope)
        return (self._patches @ coefficients).sigmoid().reshape(-1, *self.size[::-1]).cpu().numpy()


def _colours(image: Image, size: Size) -> Tensor:
    """Brightness and hue. DINOv2 knows where a patch is, so alone it would learn the log's bias."""
    rgb = resize(image, size).reshape(-1, 3).astype(np.float32) + 10
    total = rgb.sum(axis=1, keepdims=True)
    return torch.from_numpy(np.hstack([rgb / total, np.log(total), total])).to(best_device())


def _standard(frames: list[Tensor]) -> Tensor:
    patches = torch.cat(frames)
    return (patches - patches.mean(dim=0)) / (patches.std(dim=0) + 1e-6)
