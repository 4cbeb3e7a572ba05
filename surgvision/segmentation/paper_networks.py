"""The four networks that the paper compares, each as an encoder and a decoder.

An encoder gives a list of feature maps from fine to coarse, and its decoder turns them into logits.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import timm
import torch
from segmentation_models_pytorch.decoders.linknet.decoder import LinknetDecoder
from torch import Tensor, nn
from torch.nn import functional

from surgvision.errors import InputError
from surgvision.pretrained import fetching

Halves = tuple[nn.Module, nn.Module]


def _encoder(name: str, pretrained: bool, levels: tuple[int, ...]) -> nn.Module:
    try:
        with fetching(f"timm/{name}"):
            return timm.create_model(
                name, pretrained=pretrained, features_only=True, out_indices=levels
            )
    except InputError as error:
        raise InputError(f"{error} Or train it from scratch (--from-scratch).") from None


class _LinkNetHead(nn.Module):
    def __init__(self, channels: list[int]) -> None:
        super().__init__()
        self.links = LinknetDecoder([3, *channels], prefinal_channels=32, n_blocks=5)
        self.decide = nn.Conv2d(32, 1, 1)

    def forward(self, levels: list[Tensor]) -> Tensor:
        logits: Tensor = self.decide(self.links([None, *levels]))  # it skips the picture itself
        return logits


def _linknet(resnet: str, pretrained: bool) -> Halves:
    """Chaurasia and Culurciello, 2017: the encoder's maps are added to the decoder's."""
    encoder = _encoder(resnet, pretrained, (0, 1, 2, 3, 4))
    return encoder, _LinkNetHead(encoder.feature_info.channels())  # type: ignore[operator, union-attr]


class _Joining(nn.Module):
    """Works upwards from the coarsest map, joining each result to the next finer map."""

    def __init__(self, ups: list[nn.Module], last: nn.Module) -> None:
        super().__init__()
        self.ups, self.last = nn.ModuleList(ups), last

    def forward(self, levels: list[Tensor]) -> Tensor:
        features = levels[-1]
        for up, level in zip(self.ups, levels[-2::-1], strict=True):
            features = torch.cat([up(features), level], dim=1)
        logits: Tensor = self.last(features)
        return logits


def _ternausnet(pretrained: bool) -> Halves:
    """Iglovikov and Shvets, 2018: a U-Net whose encoder is VGG-11."""

    def up(inputs: int, middle: int, outputs: int) -> nn.Module:
        return nn.Sequential(
            nn.Conv2d(inputs, middle, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.ConvTranspose2d(middle, outputs, 3, stride=2, padding=1, output_padding=1),
            nn.ReLU(inplace=True),
        )

    widths = [(512, 512, 256), (768, 512, 256), (768, 512, 128), (384, 256, 64), (192, 128, 32)]
    last = nn.Sequential(nn.Conv2d(96, 32, 3, padding=1), nn.ReLU(), nn.Conv2d(32, 1, 1))
    encoder = _encoder("vgg11.tv_in1k", pretrained, (0, 1, 2, 3, 4, 5))
    return encoder, _Joining([up(*each) for each in widths], last)


def _twice(inputs: int, outputs: int) -> nn.Sequential:
    layers = [
        (nn.Conv2d(each, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())
        for each in (inputs, outputs)
    ]
    return nn.Sequential(*layers[0], *layers[1])


class _Contracting(nn.Module):
    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(_twice(*each) for each in pairwise((3, *widths)))

    def forward(self, images: Tensor) -> list[Tensor]:
        levels = [self.blocks[0](images)]
        for block in list(self.blocks)[1:]:
            levels.append(block(functional.max_pool2d(levels[-1], 2)))
        return levels


def _unet(pretrained: bool) -> Halves:
    """Ronneberger et al., 2015, with padding and batch normalisation. It is never pretrained."""
    ups: list[nn.Module] = [nn.ConvTranspose2d(1024, 512, 2, stride=2)]
    ups += [
        nn.Sequential(_twice(2 * width, width), nn.ConvTranspose2d(width, width // 2, 2, stride=2))
        for width in (512, 256, 128)
    ]
    last = nn.Sequential(_twice(128, 64), nn.Conv2d(64, 1, 1))
    return _Contracting((64, 128, 256, 512, 1024)), _Joining(ups, last)


HALVES: dict[str, Callable[[bool], Halves]] = {
    "unet": _unet,
    "ternausnet11": _ternausnet,
    "linknet34": partial(_linknet, "resnet34.a1_in1k"),
    "linknet152": partial(_linknet, "resnet152.a1_in1k"),
}
