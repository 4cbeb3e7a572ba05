"""A small network that learns one recording from its key frames, to label the frames between."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import torch

from surgvision.arrays import Image, Size
from surgvision.formats.frames import resize
from surgvision.labelling.outline import Lesson
from surgvision.options import LabelOptions
from surgvision.progress import Stage
from surgvision.segmentation.augment import Sample
from surgvision.segmentation.export import save_network
from surgvision.segmentation.model import INPUT_AREA, Model
from surgvision.segmentation.networks import NETWORKS
from surgvision.segmentation.runtime import Segmenter, open_segmenter
from surgvision.segmentation.trainer import Trainer

_STEPS, _STEPS_PER_LESSON = 120, 5
_AUGMENTATION = 0.3


def train_student(
    images: Sequence[Image],
    lessons: Sequence[Lesson],
    frame_size: Size,
    options: LabelOptions,
    stage: Stage,
) -> Segmenter:
    samples = [
        Sample(resize(image, lesson.known.shape[::-1]), lesson.target, lesson.known)
        for image, lesson in zip(images, lessons, strict=True)
    ]
    torch.manual_seed(options.seed)
    trainer = Trainer(NETWORKS["mobilenet"](True), samples, _AUGMENTATION, options.seed)
    steps = _STEPS * options.effort + _STEPS_PER_LESSON * len(samples)
    for _ in trainer.run(lambda: trainer.steps / steps):
        stage.reach(trainer.steps / steps)
    with tempfile.TemporaryDirectory() as scratch:
        save_network(trainer.network, Path(scratch))
        return open_segmenter(
            Model(Path(scratch), {"arch": "mobilenet", "input_area": INPUT_AREA}), frame_size
        )
