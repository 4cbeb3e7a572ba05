"""The baseline that every comparison needs: what each tool usually does."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from surgvision.graphs.contract import GraphModel
from surgvision.graphs.pairs import answer_width, answered, tool_of_each_row
from surgvision.graphs.scenes import Scene
from surgvision.progress import Progress


class Lookup(GraphModel):
    def fit_interactions(self, scenes: Sequence[Scene], seconds: float, progress: Progress) -> None:
        """The counts of triplets, which every model is given, are all that it needs."""

    def predict(self, questions: Iterable[Scene], given_boxes: bool) -> Iterator[Scene]:
        counts = self.triplets.cpu().numpy()
        usual = np.hstack([counts.sum(axis=2), counts.sum(axis=1)])[
            :, : answer_width(self.vocabulary)
        ]
        usual = usual / counts.sum(axis=(1, 2)).clip(min=1)[:, None]
        for scene in questions:
            yield from answered(
                [scene], usual[tool_of_each_row([scene], self.vocabulary)], self.vocabulary, counts
            )
