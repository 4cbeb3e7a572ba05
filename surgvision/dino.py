"""DINOv2, a general-purpose description of each patch of a picture."""

import numpy as np
import torch
from torch import Tensor
from transformers import Dinov2Model

from surgvision.arrays import Image, Size
from surgvision.device import best_device, mixed_precision
from surgvision.formats.frames import size_with_area
from surgvision.pretrained import fetching

DINO = "facebook/dinov2-small"
CHANNELS, PATCH = 384, 14


def imagenet_input(image: Image) -> Tensor:
    """(1, 3, height, width), scaled as pretrained networks expect."""
    mean, spread = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)
    return torch.from_numpy((image - mean) / spread).permute(2, 0, 1)[None].to(best_device())


def input_size(size: Size, area: int) -> Size:
    return size_with_area(size, area, PATCH)


class Dino:
    def __init__(self) -> None:
        with fetching(DINO):
            self._network = Dinov2Model.from_pretrained(DINO).to(best_device())

    def patches(self, image: Image) -> Tensor:
        """(rows, columns, 384) of an image whose sides are multiples of 14."""
        with torch.no_grad(), mixed_precision():
            tokens: Tensor = self._network(imagenet_input(image)).last_hidden_state
        return tokens[0, 1:].float().reshape(image.shape[0] // PATCH, -1, CHANNELS)
