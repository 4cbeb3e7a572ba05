"""Extremely randomised trees, kept as plain tensors so that nothing has to be pickled."""

import numpy as np
import torch
from sklearn.ensemble import ExtraTreesRegressor
from torch import Tensor, nn

_TREES, _MOST_LEAVES = 100, 1000


class Forest(nn.Module):
    branches: Tensor  # (trees, nodes, 3): the feature to test, and the two children; -1 in a leaf
    thresholds: Tensor
    values: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("branches", torch.zeros(0, dtype=torch.long))
        self.register_buffer("thresholds", torch.zeros(0))
        self.register_buffer("values", torch.zeros(0))

    def fit(self, features: Tensor, answers: Tensor, seed: int) -> None:
        grower = ExtraTreesRegressor(
            _TREES,
            min_samples_leaf=4,
            max_features=0.25,
            max_leaf_nodes=_MOST_LEAVES,
            n_jobs=-1,
            random_state=seed,
        )
        trees = [each.tree_ for each in grower.fit(features.cpu(), answers.cpu()).estimators_]

        def stacked(arrays: list[np.ndarray]) -> Tensor:
            return nn.utils.rnn.pad_sequence(
                [torch.tensor(each) for each in arrays], batch_first=True
            ).to(features.device)

        self.branches = stacked(
            [
                np.column_stack([tree.feature.clip(min=0), tree.children_left, tree.children_right])
                for tree in trees
            ]
        )
        self.thresholds = stacked([tree.threshold for tree in trees]).float()
        self.values = stacked([tree.value[..., 0] for tree in trees]).float()

    def forward(self, features: Tensor) -> Tensor:
        trees = torch.arange(len(self.branches), device=features.device)
        nodes = trees.new_zeros(len(features), len(trees))
        while True:
            tested, left, right = self.branches[trees, nodes].unbind(dim=2)
            if (left < 0).all():
                return self.values[trees, nodes].mean(dim=1)
            onward = torch.where(
                features.gather(1, tested) <= self.thresholds[trees, nodes], left, right
            )
            nodes = torch.where(left < 0, nodes, onward)
