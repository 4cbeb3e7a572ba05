"""From rows to calibrated probabilities.

A few thousand rows from a few cases cannot train a deep network. So the answer starts from what
the tool usually does, and three small experts each say how this row differs. How far each is
believed, frame by frame and averaged over time, is fitted on sequences that it has not seen,
which also calibrates the result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from surgvision.arrays import Array
from surgvision.graphs.default.forest import Forest
from surgvision.graphs.geometry import Rows
from surgvision.graphs.history import nearness
from surgvision.progress import Stage

_COMPONENTS = 64
_GEOMETRY_RIDGE, _APPEARANCE_RIDGE = 100.0, 300.0
_SMOOTHING_S = 8.0
_FOLDS, _STUBBORNNESS = 5, 200
# Of: the usual answer, the three experts, their averages over time, and a constant.
_FIRST_BELIEFS = (1.0, 0.15, 0.1, 0.1, 0.15, 0.7, 0.1, 0.0)


@dataclass(frozen=True)
class Evidence:
    """The rows of one unbroken stretch."""

    sequence: str
    tools: Array
    rows: Rows
    appearance: Array  # with no columns where there are no pictures

    @property
    def columns(self) -> tuple[Array, ...]:
        return self.tools, self.rows.geometry, self.appearance


class _Linear(nn.Module):
    """Standardises or projects its input. Each tool adds its own weights to shared ones."""

    centre: Tensor
    projection: Tensor
    weights: Tensor

    def __init__(self, ridge: float, components: int | None = None) -> None:
        super().__init__()
        self._ridge, self._components = ridge, components
        for name in ("centre", "projection", "weights"):
            self.register_buffer(name, torch.zeros(0))

    def fit(self, values: Tensor, tools: Tensor, usual: Tensor, answers: Tensor) -> None:
        self.centre = values.mean(dim=0)
        centred = values - self.centre
        if self._components and values.shape[1]:
            _, spreads, directions = torch.pca_lowrank(
                centred, min(self._components, *centred.shape), niter=4
            )
            self.projection = directions / (spreads.mean() / len(values) ** 0.5 + 1e-6)
        else:
            self.projection = torch.diag(1 / (centred.square().mean(dim=0).sqrt() + 0.02))
        inputs = self.inputs(values)
        self.weights = values.new_zeros(inputs.shape[1], len(usual) + 1, answers.shape[1])

        def cost(weights: Tensor) -> Tensor:
            return (
                _surprise(usual[tools] + self._apply_weights(inputs, tools, weights), answers)
                + self._ridge * weights.square().sum()
            )

        if self.weights.numel():
            self.weights = _minimise(cost, self.weights)

    def inputs(self, values: Tensor) -> Tensor:
        return ((values - self.centre) @ self.projection).clamp(-8, 8)

    def forward(self, values: Tensor, tools: Tensor) -> Tensor:
        return self._apply_weights(self.inputs(values), tools, self.weights)

    @staticmethod
    def _apply_weights(inputs: Tensor, tools: Tensor, weights: Tensor) -> Tensor:
        every = torch.einsum("nf,ftc->ntc", inputs, weights)
        return every[range(len(tools)), tools] + every[:, -1]


class Experts(nn.Module):
    usual: Tensor  # (tools, classes) logits
    most_at_once: Tensor  # interactions, for each tool
    beliefs: Tensor  # (classes, beliefs); the interactions share theirs, and so do the targets

    def __init__(self, tool_count: int, interaction_count: int, class_count: int) -> None:
        super().__init__()
        self.by_geometry = _Linear(_GEOMETRY_RIDGE)
        self.by_appearance = _Linear(_APPEARANCE_RIDGE, _COMPONENTS)
        self.forest = Forest()
        self.register_buffer("usual", torch.zeros(tool_count, class_count))
        self.register_buffer("beliefs", torch.tensor(_FIRST_BELIEFS).repeat(class_count, 1))
        self.register_buffer("most_at_once", torch.ones(tool_count))
        self._kinds = (slice(interaction_count), slice(interaction_count, None))

    def fit(
        self, stretches: Sequence[Evidence], answers: Sequence[Array], seed: int, stage: Stage
    ) -> None:
        sequences = list(dict.fromkeys(each.sequence for each in stretches))
        folds = np.array([sequences.index(each.sequence) % _FOLDS for each in stretches])
        opinions, held_out = [], []
        for fold in range(folds.max() + 1) if folds.any() else ():
            others = np.flatnonzero(folds != fold).tolist()
            known = self._teach(
                [stretches[index] for index in others], [answers[index] for index in others], seed
            )
            for index in np.flatnonzero(folds == fold).tolist():
                fair = np.isin(stretches[index].tools, known) & np.isfinite(answers[index][:, 0])
                opinions.append(self._opinions(stretches[index])[self._tensor(fair)])
                held_out.append(self._tensor(answers[index][fair]))
            stage.reach((fold + 1) / (folds.max() + 2))
        for kind in self._kinds if opinions else ():
            self.beliefs[kind] = _believed(
                torch.cat(opinions)[:, kind], torch.cat(held_out)[:, kind]
            )
        self._teach(stretches, answers, seed)

    @torch.no_grad()
    def forward(self, stretch: Evidence) -> Array:
        chances = (self._opinions(stretch) * self.beliefs).sum(dim=2).sigmoid()
        acts = chances[:, self._kinds[0]]
        acts /= (acts.sum(dim=1) / self.most_at_once[stretch.tools]).clamp(min=1)[:, None]
        return chances.cpu().numpy()

    def _teach(
        self, stretches: Sequence[Evidence], answers: Sequence[Array], seed: int
    ) -> list[int]:
        """Returns the tools that it has met."""
        labelled = np.isfinite(np.concatenate(answers)[:, 0])
        true = self._tensor(np.concatenate(answers)[labelled])
        tools, geometry, appearance = (
            self._tensor(np.concatenate(parts)[labelled])
            for parts in zip(*(each.columns for each in stretches), strict=True)
        )
        of_tool = functional.one_hot(tools, len(self.usual)).float().T
        self.usual = (
            (of_tool @ true + true.mean(dim=0) + 0.01) / (of_tool.sum(dim=1, keepdim=True) + 1.02)
        ).logit()
        self.most_at_once = (of_tool * true[:, self._kinds[0]].sum(dim=1)).amax(dim=1).clamp(min=1)
        self.by_geometry.fit(geometry, tools, self.usual, true)
        self.by_appearance.fit(appearance, tools, self.usual, true)
        self.forest.fit(self._forest_inputs(geometry, appearance), true, seed)
        return tools.unique().tolist()

    def _opinions(self, stretch: Evidence) -> Tensor:
        """(rows, classes, beliefs)."""
        tools, geometry, appearance = map(self._tensor, stretch.columns)
        usual = self.usual[tools]
        grown = (
            0.9 * self.forest(self._forest_inputs(geometry, appearance)) + 0.1 * usual.sigmoid()
        ).logit(1e-6)
        # The trees also lend a tool what other tools do. The cap keeps that from taking over.
        experts = torch.stack(
            [
                self.by_geometry(geometry, tools),
                self.by_appearance(appearance, tools),
                (grown - usual).clamp(-3, 3),
            ],
            dim=2,
        )
        over_time = torch.einsum(
            "nm,mce->nce",
            self._tensor(nearness(stretch.rows.times_s, stretch.rows.tracks, _SMOOTHING_S)).float(),
            experts,
        )
        return torch.cat(
            [usual[..., None], experts, over_time, torch.ones_like(usual)[..., None]], dim=2
        )

    def _forest_inputs(self, geometry: Tensor, appearance: Tensor) -> Tensor:
        return torch.cat(
            [geometry, self.by_appearance.inputs(appearance)[:, : _COMPONENTS // 2]], dim=1
        )

    def _tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self.usual.device)


def _believed(opinions: Tensor, answers: Tensor) -> Tensor:
    first = opinions.new_tensor(_FIRST_BELIEFS)

    def cost(beliefs: Tensor) -> Tensor:
        return (
            _surprise(opinions @ beliefs, answers)
            + _STUBBORNNESS * (beliefs - first).square().sum()
        )

    return _minimise(cost, first)


def _surprise(logits: Tensor, answers: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, answers, reduction="sum")


def _minimise(cost: Callable[[Tensor], Tensor], start: Tensor) -> Tensor:
    values = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([values], max_iter=40, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimizer.zero_grad()
        torch.autograd.backward(total := cost(values))
        return total.detach()

    optimizer.step(evaluate)
    return values.detach()
