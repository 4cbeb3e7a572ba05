"""A small network that learns one recording from its key frames, to label the frames between."""

from collections.abc import Sequence
from pathlib import Path

import torch

from surgvision.arrays import Image
from surgvision.formats.frames import resize
from surgvision.labelling.lesson import Lesson
from surgvision.options import LabelOptions
from surgvision.progress import Stage
from surgvision.segmentation.augment import Sample
from surgvision.segmentation.export import save_network
from surgvision.segmentation.networks import NETWORKS
from surgvision.segmentation.trainer import Trainer

_STEPS, _STEPS_PER_LESSON = 120, 5
_AUGMENTATION = 0.3


def train_student(
    images: Sequence[Image],
    lessons: Sequence[Lesson],
    folder: Path,
    options: LabelOptions,
    stage: Stage,
) -> None:
    """Saves the network in `folder`, which lacks only a card to be a model."""
    samples = [
        Sample(resize(image, lesson.known.shape[::-1]), lesson.target, lesson.known)
        for image, lesson in zip(images, lessons, strict=True)
    ]
    torch.manual_seed(options.seed)
    trainer = Trainer(NETWORKS["mobilenet"](True), samples, _AUGMENTATION, options.seed)
    steps = _STEPS * options.effort + _STEPS_PER_LESSON * len(samples)
    for _ in trainer.run(lambda: trainer.steps / steps):
        stage.reach(trainer.steps / steps)
    save_network(trainer.network, folder)
