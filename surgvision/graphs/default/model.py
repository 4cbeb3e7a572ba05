"""The default graph model."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from surgvision import dino
from surgvision.arrays import Array, Size
from surgvision.graphs.contract import GraphModel, optimise
from surgvision.graphs.default.appearance import appearance
from surgvision.graphs.default.detector import PatchDetector
from surgvision.graphs.default.experts import Evidence, Experts
from surgvision.graphs.geometry import describe
from surgvision.graphs.history import stretches
from surgvision.graphs.options import GraphTrainOptions
from surgvision.graphs.pairs import answer_width, answered, answers, pairs, tool_of_each_row
from surgvision.graphs.scenes import Scene, Vocabulary
from surgvision.graphs.views import Objects, nodes_of, objects_of, varied
from surgvision.progress import Progress

_AREA = 392 * 224
_MOST_VIEWS, _VIEWS_PER_FRAME = 5500, 8  # 5,500 take 1.9 GB
_BATCH, _MOST_EPOCHS = 16, 30
Seen = tuple[Scene, Array]  # a question, and the appearance of its rows
View = tuple[Tensor, Objects]


class DefaultModel(GraphModel):
    input_size: Tensor

    def __init__(
        self, vocabulary: Vocabulary, options: GraphTrainOptions, uses_pixels: bool
    ) -> None:
        super().__init__(vocabulary, options, uses_pixels)
        self.detector = (
            PatchDetector(len(vocabulary.detectable), vocabulary.tools_have_boxes)
            if uses_pixels
            else None
        )
        self.experts = Experts(len(vocabulary.tools), answer_width(vocabulary))
        self.register_buffer("input_size", torch.zeros(2, dtype=torch.long))

    def fit(self, scenes: Sequence[Scene], seconds: float, progress: Progress) -> None:
        deadline = time.monotonic() + seconds
        views = self._fit_experts(
            scenes, 0.4 * seconds, progress.within(0, 0.2 if self.detector else 1)
        )
        if not (detector := self.detector):
            return
        rng, wanted = (
            np.random.default_rng(self.options.seed),
            min(_MOST_VIEWS, _VIEWS_PER_FRAME * len(scenes)),
        )
        stage, half_way = (
            progress.stage("Varying the frames", 0.2, 0.5),
            (time.monotonic() + deadline) / 2,
        )
        while len(views) < wanted and time.monotonic() < half_way:
            scene = scenes[int(rng.integers(len(scenes)))]
            image, objects = varied(
                scene.image(self._size), objects_of(scene, self.vocabulary), rng
            )
            views.append((self._backbone.patches(image).bfloat16(), objects))
            stage.reach(len(views) / wanted)

        def batch_loss() -> Tensor:
            patches, truths = zip(
                *(views[index] for index in rng.integers(len(views), size=_BATCH)), strict=True
            )
            return detector.loss(torch.stack(patches), truths)

        steps, left_s = (
            _MOST_EPOCHS * len(views) // _BATCH + 1,
            max(deadline - time.monotonic(), seconds / 10),
        )
        optimise(
            detector,
            batch_loss,
            steps,
            left_s,
            progress.stage("Training the detector", 0.5, 1),
            rate=2e-3,
        )

    def fit_interactions(self, scenes: Sequence[Scene], seconds: float, progress: Progress) -> None:
        self._fit_experts(scenes, seconds, progress)

    def _fit_experts(
        self, scenes: Sequence[Scene], seconds: float, progress: Progress
    ) -> list[View]:
        """If time runs out, it has seen stretches from all over the data. Returns what it saw."""
        self.input_size = self.input_size.new_tensor(dino.input_size(scenes[0].size, _AREA))
        pieces = [
            [scene for scene, _ in held[new]]
            for held, new in stretches((scene, None) for scene in scenes)
        ]
        deadline, stage = (
            time.monotonic() + seconds,
            progress.stage("Looking at the frames", 0, 0.7),
        )
        views: list[View] = []
        evidence, wanted, done = [], [], 0
        for index in np.random.default_rng(self.options.seed).permutation(len(pieces)):
            seen = []
            for scene in pieces[index]:
                patches = self._patches(scene)
                seen.append(self._seen(scene.question(), patches))
                if patches is not None and len(views) < _MOST_VIEWS:
                    views.append((patches.bfloat16(), objects_of(scene, self.vocabulary)))
            if found := self._evidence(seen):
                evidence.append(found)
                wanted.append(answers(pieces[index], self.vocabulary))
            stage.reach((done := done + len(seen)) / len(scenes))
            if self.uses_pixels and evidence and time.monotonic() > deadline and done < len(scenes):
                progress.log(f"There was time to look at {done} of the {len(scenes)} frames.")
                break
        self.experts.fit(
            evidence, wanted, self.options.seed, progress.stage("Learning interactions", 0.7, 1)
        )
        return views

    def predict(self, questions: Iterable[Scene], given_boxes: bool) -> Iterator[Scene]:
        triplets = self.triplets.cpu().numpy()
        for held, new in stretches(self._look(scene, given_boxes) for scene in questions):
            evidence, scenes = self._evidence(held), [scene for scene, _ in held]
            rows = self.experts(evidence) if evidence else np.empty(0)
            yield from list(answered(scenes, rows, self.vocabulary, triplets))[new]

    def _look(self, scene: Scene, given_boxes: bool) -> Seen:
        patches = self._patches(scene) if scene.nodes or not given_boxes else None
        if not given_boxes:
            assert self.detector and patches is not None
            scene = replace(
                scene, nodes=nodes_of(*self.detector.detect(patches), scene.size, self.vocabulary)
            )
        return self._seen(replace(scene, pixels=None), patches)

    def _seen(self, question: Scene, patches: Tensor | None) -> Seen:
        if patches is None:
            return question, np.empty((len(pairs(question, self.vocabulary)), 0), np.float32)
        return question, appearance(question, patches.cpu().numpy(), self.vocabulary)

    def _evidence(self, seen: Sequence[Seen]) -> Evidence | None:
        scenes = [scene for scene, _ in seen]
        if not (rows := describe(scenes, self.vocabulary)):
            return None
        looks = np.concatenate([look for _, look in seen if len(look)])
        return Evidence(
            scenes[0].sequence,
            tool_of_each_row(scenes, self.vocabulary),
            rows.times_s,
            rows.tracks,
            rows.geometry,
            looks,
        )

    def _patches(self, scene: Scene) -> Tensor | None:
        return self._backbone.patches(scene.image(self._size)) if self.uses_pixels else None

    @cached_property
    def _backbone(self) -> dino.Dino:
        """Frozen, so it is fetched by name and is no part of the stored model."""
        return dino.Dino()

    @property
    def _size(self) -> Size:
        return int(self.input_size[0]), int(self.input_size[1])
