"""SSD and YOLOv3 on any backbone. Both take (n, 3, SIDE, SIDE) pictures, and boxes from 0 to 1."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import batched_nms, box_convert, box_iou

from surgvision.device import mixed_precision
from surgvision.graphs.options import Backbone
from surgvision.graphs.views import Objects
from surgvision.pretrained import fetching

SIDE = 256
_WIDTH = 96
_LEAST_SCORE, _MOST_OBJECTS = 0.1, 8
_WEIGHTS = {
    "resnet18": "resnet18.a1_in1k",
    "mobilenet": "mobilenetv3_large_100.ra_in1k",
    "vgg16": "vgg16.tv_in1k",
    "darknet53": "darknet53.c2ns_in1k",
}


class Encoder(nn.Module):
    """A backbone's maps at an 8th, a 16th and a 32nd of the picture."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self._weights = _WEIGHTS[backbone]
        self.network = self._create(pretrained=False)
        self.channels: list[int] = self.network.feature_info.channels()

    def start_from_pretrained(self) -> None:
        with fetching(f"timm/{self._weights}"):
            self.network.load_state_dict(self._create(pretrained=True).state_dict())

    def _create(self, pretrained: bool) -> Any:
        return timm.create_model(
            self._weights, pretrained, features_only=True, out_indices=(-3, -2, -1)
        )

    def forward(self, pictures: Tensor) -> list[Tensor]:
        with mixed_precision():
            maps = self.network(pictures.contiguous(memory_format=torch.channels_last))
        return [each.float() for each in maps]


class AnchorHead(nn.Module):
    """For each anchor, four offsets and then some logits."""

    anchors: Tensor

    def __init__(
        self, shapes: Sequence[Sequence[tuple[float, float]]], logits: int, smoothing: float
    ) -> None:
        super().__init__()
        self.smoothing, self._outputs = smoothing, 4 + logits
        self.predict = nn.ModuleList(
            nn.Conv2d(_WIDTH, len(each) * self._outputs, 3, padding=1) for each in shapes
        )
        anchors = [
            ((x + 0.5) / cells, (y + 0.5) / cells, *shape)
            for level, level_shapes in enumerate(shapes)
            for cells in [SIDE // 8 >> level]
            for y in range(cells)
            for x in range(cells)
            for shape in level_shapes
        ]
        self.register_buffer("anchors", torch.tensor(anchors), persistent=False)  # middle and sides

    def pyramid(self, maps: list[Tensor]) -> list[Tensor]:
        raise NotImplementedError

    def one_loss(self, output: Tensor, truth: Objects) -> Tensor:
        raise NotImplementedError

    def decode(self, output: Tensor) -> tuple[Tensor, Tensor]:
        """Each anchor's box as middle and sides, and its probability for each class."""
        raise NotImplementedError

    def forward(self, maps: list[Tensor]) -> Tensor:
        with mixed_precision():
            outputs = [
                layer(each) for layer, each in zip(self.predict, self.pyramid(maps), strict=True)
            ]
        return torch.cat(
            [each.permute(0, 2, 3, 1).reshape(len(each), -1, self._outputs) for each in outputs],
            dim=1,
        ).float()

    def loss(self, maps: list[Tensor], truths: Sequence[Objects]) -> Tensor:
        return torch.stack(
            [self.one_loss(*each) for each in zip(self(maps), truths, strict=True)]
        ).mean()

    def detect(self, maps: list[Tensor]) -> tuple[Objects, Tensor]:
        boxes, probabilities = self.decode(self(maps)[0])
        scores, classes = probabilities.max(dim=1)
        boxes = _corners(boxes).clamp(0, 1)
        likely = (scores > _LEAST_SCORE) & ((boxes[:, 2:] - boxes[:, :2]).amin(dim=1) > 1 / SIDE)
        boxes, scores, classes = boxes[likely], scores[likely], classes[likely]
        kept = batched_nms(boxes, scores, classes, 0.45)[:_MOST_OBJECTS]
        return Objects(boxes[kept], classes[kept]), scores[kept]


class Ssd(AnchorHead):
    """Default boxes on five maps, a softmax with a background class, and hard negatives."""

    _SPREAD = (0.1, 0.1, 0.2, 0.2)

    def __init__(self, channels: list[int], classes: int, smoothing: float) -> None:
        scales = (0.1, 0.22, 0.38, 0.56, 0.76, 0.98)
        shapes = [
            [
                ((scale * larger) ** 0.5,) * 2,
                *((scale * ratio**0.5, scale / ratio**0.5) for ratio in (1, 2, 0.5)),
            ]
            for scale, larger in pairwise(scales)
        ]
        super().__init__(shapes, 1 + classes, smoothing)
        self.narrow = nn.ModuleList(_layer(each, 1) for each in channels)
        self.extra = nn.ModuleList(_layer(_WIDTH, 3, stride=2) for _ in range(2))

    def pyramid(self, maps: list[Tensor]) -> list[Tensor]:
        levels = [layer(each) for layer, each in zip(self.narrow, maps, strict=True)]
        for layer in self.extra:
            levels.append(layer(levels[-1]))
        return levels

    def one_loss(self, output: Tensor, truth: Objects) -> Tensor:
        classes, misplaced = truth.classes.new_zeros(len(output)), output.new_zeros(())
        if len(truth.boxes):
            fits = box_iou(truth.boxes, _corners(self.anchors))
            fits[range(len(fits)), fits.argmax(dim=1)] = 1  # every object has its best anchor
            fit, owners = fits.max(dim=0)
            matched = fit >= 0.5
            classes[matched] = truth.classes[owners[matched]] + 1
            true, anchors = _middles(truth.boxes[owners[matched]]), self.anchors[matched]
            offsets = torch.cat(
                [
                    (true[:, :2] - anchors[:, :2]) / anchors[:, 2:],
                    (true[:, 2:] / anchors[:, 2:]).log(),
                ],
                dim=1,
            )
            misplaced = functional.smooth_l1_loss(
                output[matched, :4], offsets / output.new_tensor(self._SPREAD), reduction="sum"
            )
        misnamed = functional.cross_entropy(
            output[:, 4:], classes, reduction="none", label_smoothing=self.smoothing
        )
        count = max(1, int((classes > 0).sum()))
        return (
            misplaced
            + misnamed[classes > 0].sum()
            + misnamed[classes == 0].topk(3 * count).values.sum()
        ) / count

    def decode(self, output: Tensor) -> tuple[Tensor, Tensor]:
        offsets, sides = output[:, :4] * output.new_tensor(self._SPREAD), self.anchors[:, 2:]
        boxes = torch.cat(
            [self.anchors[:, :2] + offsets[:, :2] * sides, offsets[:, 2:].exp() * sides], dim=1
        )
        return boxes, output[:, 4:].softmax(dim=1)[:, 1:]


class YoloV3(AnchorHead):
    """Three maps joined from the top, one anchor for each object, and logistic classes."""

    def __init__(self, channels: list[int], classes: int, smoothing: float) -> None:
        at_416 = [
            [(10, 13), (16, 30), (33, 23)],
            [(30, 61), (62, 45), (59, 119)],
            [(116, 90), (156, 198), (373, 326)],
        ]
        super().__init__(
            [[(x / 416, y / 416) for x, y in level] for level in at_416], 1 + classes, smoothing
        )
        inputs = (channels[0] + _WIDTH, channels[1] + _WIDTH, channels[2])
        self.join = nn.ModuleList(
            nn.Sequential(_layer(each, 1), _layer(_WIDTH, 3)) for each in inputs
        )

    def pyramid(self, maps: list[Tensor]) -> list[Tensor]:
        levels = [self.join[2](maps[2])]
        for level in (1, 0):
            above = functional.interpolate(levels[0], scale_factor=2.0).float()
            levels.insert(0, self.join[level](torch.cat([maps[level], above], dim=1)))
        return levels

    def _cell_sides(self) -> Tensor:
        counts = [3 * (SIDE // stride) ** 2 for stride in (8, 16, 32)]
        return (
            self.anchors.new_tensor([8, 16, 32]).repeat_interleave(
                self.anchors.new_tensor(counts).long()
            )[:, None]
            / SIDE
        )

    def one_loss(self, output: Tensor, truth: Objects) -> Tensor:
        logistic = functional.binary_cross_entropy_with_logits
        objectness, counted = output.new_zeros(len(output)), output.new_ones(len(output))
        if not len(truth.boxes):
            return logistic(output[:, 4] - 5, objectness, reduction="sum")
        true, cells = _middles(truth.boxes), self._cell_sides()
        in_cell = ((true[:, None, :2] - self.anchors[:, :2]).abs() <= cells / 2 + 1e-6).all(dim=2)
        common = torch.minimum(true[:, None, 2:], self.anchors[:, 2:]).prod(dim=2)
        alike = common / (true[:, None, 2:].prod(dim=2) + self.anchors[:, 2:].prod(dim=1) - common)
        chosen = (alike * in_cell).argmax(dim=1)
        counted[
            box_iou(truth.boxes, _corners(self.decode(output)[0].detach())).amax(dim=0) > 0.5
        ] = 0
        objectness[chosen] = counted[chosen] = 1
        own, anchors = output[chosen], self.anchors[chosen]
        names = functional.one_hot(truth.classes, own.shape[1] - 5) * (
            1 - self.smoothing
        ) + self.smoothing / (own.shape[1] - 5)
        return (
            logistic(output[:, 4] - 5, objectness, counted, reduction="sum")
            + logistic(
                own[:, :2], (true[:, :2] - anchors[:, :2]) / cells[chosen] + 0.5, reduction="sum"
            )
            + functional.mse_loss(
                own[:, 2:4], (true[:, 2:] / anchors[:, 2:]).log(), reduction="sum"
            )
            + logistic(own[:, 5:], names, reduction="sum")
        )

    def decode(self, output: Tensor) -> tuple[Tensor, Tensor]:
        middles = self.anchors[:, :2] + (output[:, :2].sigmoid() - 0.5) * self._cell_sides()
        boxes = torch.cat([middles, output[:, 2:4].clamp(max=4).exp() * self.anchors[:, 2:]], dim=1)
        return boxes, (output[:, 4:5] - 5).sigmoid() * output[:, 5:].sigmoid()


HEADS: dict[str, type[Ssd | YoloV3]] = {"ssd": Ssd, "yolov3": YoloV3}


def _layer(inputs: int, size: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, _WIDTH, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(_WIDTH), nn.LeakyReLU(0.1))


def _corners(boxes: Tensor) -> Tensor:
    return box_convert(boxes, "cxcywh", "xyxy")


def _middles(boxes: Tensor) -> Tensor:
    return box_convert(boxes, "xyxy", "cxcywh")
