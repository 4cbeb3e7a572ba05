"""DINOv2's description of each patch of a frame, and a linear probe that tells tool from tissue."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from transformers import Dinov2Model

from surgvision.arrays import Array, Image, Size
from surgvision.device import best_device, mixed_precision
from surgvision.formats.frames import resize, size_with_area
from surgvision.pretrained import fetching

DINO = "facebook/dinov2-small"
_PATCH, _AREA = 14, 448 * 364
_RIDGE = 0.03
_COLOUR_WEIGHT = 4.0


def imagenet_input(image: Image) -> Tensor:
    mean, spread = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)
    return torch.from_numpy((image - mean) / spread).permute(2, 0, 1)[None].to(best_device())


class Probe:
    def __init__(self, images: Iterable[Image]) -> None:
        with fetching(DINO):
            network = Dinov2Model.from_pretrained(DINO).to(best_device())
        described, colours = [], []
        for image in images:
            width, height = size_with_area((image.shape[1], image.shape[0]), _AREA, _PATCH)
            with torch.inference_mode(), mixed_precision():
                tokens = network(imagenet_input(resize(image, (width, height)))).last_hidden_state
            self.size = (width // _PATCH, height // _PATCH)
            described.append(tokens[0, 1:].float())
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
