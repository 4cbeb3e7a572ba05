"""Segmenters. Each maps (n, 3, height, width) RGB in 0 to 255 to (n, 1, height, width) logits.

Height and width are multiples of 32.
"""

from collections.abc import Callable
from functools import partial

import timm
from torch import Tensor, nn
from torch.nn import functional

from surgvision.options import Architecture
from surgvision.pretrained import fetching

_WIDTHS = (16, 24, 48, 64)  # of the decoder, from the finest level to the coarsest


def standardised(images: Tensor) -> Tensor:
    return (images - 114.0) / 58.0


class PyramidSegmenter(nn.Module):
    """A pretrained encoder, and a decoder thin enough to cost less than the encoder does."""

    def __init__(self, encoder_name: str, first_layers: tuple[str, ...], pretrained: bool) -> None:
        super().__init__()
        with fetching(f"timm/{encoder_name}"):
            self.encoder = timm.create_model(
                encoder_name, pretrained=pretrained, features_only=True, out_indices=(1, 2, 3, 4)
            )
        # The first layers and depthwise filters carry over as they are, and are slow to train.
        for name, parameter in self.encoder.named_parameters() if pretrained else ():
            parameter.requires_grad_(not name.startswith(first_layers) and "conv_dw" not in name)
        channels = [level["num_chs"] for level in self.encoder.feature_info.get_dicts()]
        self.sideways = nn.ModuleList(map(partial(_convolution, size=1), channels, _WIDTHS))
        self.blend = nn.ModuleList(map(partial(_convolution, size=3), _WIDTHS[1:], _WIDTHS[:-1]))
        self.finest = _convolution(_WIDTHS[0], _WIDTHS[0], size=3)
        self.decide = nn.Conv2d(_WIDTHS[0], 1, 3, padding=1)
        nn.init.constant_(self.decide.get_parameter("bias"), -2.0)

    def forward(self, images: Tensor) -> Tensor:
        levels = self.encoder(standardised(images))
        features = self.sideways[-1](levels[-1])
        for level in reversed(range(len(self.blend))):
            coarse = functional.interpolate(
                self.blend[level](features), scale_factor=2.0, mode="bilinear"
            )
            features = coarse + self.sideways[level](levels[level])
        logits = self.decide(self.finest(features)).float()
        return functional.interpolate(logits, scale_factor=4.0, mode="bilinear")


def _convolution(inputs: int, outputs: int, size: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _PaperNetwork(nn.Module):
    def __init__(self, name: str, pretrained: bool) -> None:
        from surgvision.segmentation import paper_networks  # which takes seconds to import

        super().__init__()
        self.encoder, self.decoder = paper_networks.HALVES[name](pretrained)

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.decoder(self.encoder(standardised(images)))
        return logits.float()


PAPER_NETWORKS: tuple[Architecture, ...] = ("unet", "ternausnet11", "linknet34", "linknet152")
NETWORKS: dict[Architecture, Callable[[bool], nn.Module]] = {
    "mobilenet": partial(
        PyramidSegmenter,
        "mobilenetv3_large_100.ra_in1k",
        ("conv_stem", "bn1", "blocks.0", "blocks.1"),
    ),
    "resnet18": partial(PyramidSegmenter, "resnet18.a1_in1k", ("conv1", "bn1")),
    **{name: partial(_PaperNetwork, name) for name in PAPER_NETWORKS},
}
