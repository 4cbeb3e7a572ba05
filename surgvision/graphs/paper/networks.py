"""Graph networks behind one contract: from a batch of graphs to a margin for each row and class.

A graph has `x` (nodes, 200), `pair_index` (2, rows) from tool to tissue, and `pair_attr`
(rows, 200).
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.data import Batch
from torch_geometric.nn import GATConv, MessagePassing, SAGEConv, dense_diff_pool
from torch_geometric.utils import to_dense_adj, to_dense_batch

from surgvision.graphs.paper.sources import FEATURES


class GraphNetwork(nn.Module):
    def __init__(self, outputs: int, has_readout: bool) -> None:
        super().__init__()
        hidden = [nn.Linear(2 * FEATURES, 2 * FEATURES), nn.ReLU()] if has_readout else []
        self.readout = nn.Sequential(*hidden, nn.Linear(2 * FEATURES, outputs))

    def embed(self, graphs: Batch, both_ways: Tensor) -> tuple[Tensor, Tensor | None]:
        raise NotImplementedError

    def forward(self, graphs: Batch) -> tuple[Tensor, Tensor | None]:
        """The margins and, if the network infers the graph, each row's logit of being linked."""
        nodes, links = self.embed(
            graphs, torch.cat([graphs.pair_index, graphs.pair_index.flip(0)], dim=1)
        )
        return self.readout(torch.cat(tuple(nodes[graphs.pair_index]), dim=1)), links


class _WeightedSum(MessagePassing):
    def forward(self, count: int, edges: Tensor, weighted: Tensor) -> Tensor:
        return self.propagate(edges, size=(count, count), weighted=weighted)

    def message(self, weighted: Tensor) -> Tensor:
        return weighted


class Gpnn(GraphNetwork):
    """Link, message, GRU update and readout. The paper adds attention to the link, and SageConv."""

    _ROUNDS = 3

    def __init__(self, outputs: int, attention: bool, sage: bool) -> None:
        super().__init__(outputs, has_readout=True)
        gate = (
            nn.Linear(FEATURES, FEATURES // 4),
            nn.ReLU(),
            nn.Linear(FEATURES // 4, FEATURES),
            nn.Sigmoid(),
        )
        self.attention = nn.Sequential(*gate) if attention else None
        self.link = nn.Sequential(nn.Linear(FEATURES, FEATURES), nn.ReLU(), nn.Linear(FEATURES, 1))
        self.sage = SAGEConv(FEATURES, FEATURES) if sage else None
        self.from_node, self.from_edge = (nn.Linear(FEATURES, FEATURES // 2) for _ in range(2))
        self.gather, self.update = _WeightedSum(), nn.GRUCell(FEATURES, FEATURES)

    def embed(self, graphs: Batch, both_ways: Tensor) -> tuple[Tensor, Tensor | None]:
        nodes, edges = graphs.x, graphs.pair_attr.repeat(2, 1)
        messages = edges
        for round_number in range(self._ROUNDS):
            links = self.link(messages * self.attention(messages) if self.attention else messages)
            if self.sage and round_number == 0:
                nodes = self.sage(nodes, both_ways[:, links[:, 0] > 0])
            messages = links.sigmoid() * torch.cat(
                [self.from_node(nodes[both_ways[0]]), self.from_edge(edges)], dim=1
            )
            nodes = self.update(self.gather(len(nodes), both_ways, messages), nodes)
        return nodes, links.view(2, -1).mean(dim=0)


class Convolutions(GraphNetwork):
    """Two layers of one kind of graph convolution."""

    def __init__(self, outputs: int, layer: Callable[[], nn.Module], has_readout: bool) -> None:
        super().__init__(outputs, has_readout)
        self.layers = nn.ModuleList([layer(), layer()])

    def embed(self, graphs: Batch, both_ways: Tensor) -> tuple[Tensor, Tensor | None]:
        nodes = graphs.x
        for layer in self.layers:
            nodes = functional.elu(layer(nodes, both_ways))
        return nodes, None


class HierarchicalPooling(GraphNetwork):
    """DiffPool into two clusters, whose features are then spread back over their nodes."""

    def __init__(self, outputs: int) -> None:
        super().__init__(outputs, has_readout=False)
        self.describe, self.assign = SAGEConv(FEATURES, FEATURES), SAGEConv(FEATURES, 2)
        self.coarse = nn.Linear(FEATURES, FEATURES)

    def embed(self, graphs: Batch, both_ways: Tensor) -> tuple[Tensor, Tensor | None]:
        nodes, exists = to_dense_batch(self.describe(graphs.x, both_ways).relu(), graphs.batch)
        shares, _ = to_dense_batch(self.assign(graphs.x, both_ways), graphs.batch)
        clusters, joins, *_ = dense_diff_pool(
            nodes, to_dense_adj(both_ways, graphs.batch), shares, exists
        )
        clusters = self.coarse(clusters + functional.normalize(joins, p=1, dim=2) @ clusters).relu()
        return (nodes + shares.softmax(dim=2) @ clusters)[exists], None


NETWORKS: dict[str, Callable[[int], GraphNetwork]] = {
    "paper": partial(Gpnn, attention=True, sage=True),
    "gpnn-attention": partial(Gpnn, attention=True, sage=False),
    "gpnn": partial(Gpnn, attention=False, sage=False),
    "graphsage": partial(
        Convolutions, layer=partial(SAGEConv, FEATURES, FEATURES), has_readout=True
    ),
    "gat": partial(
        Convolutions, layer=partial(GATConv, FEATURES, FEATURES // 4, heads=4), has_readout=False
    ),
    "hpooling": HierarchicalPooling,
}


def weighted_hinge(margins: Tensor, answers: Tensor, positive_weights: Tensor) -> Tensor:
    """Multi-label: each class should be past +1 where it holds, and past -1 where it does not."""
    shortfall = (1 - (2 * answers - 1) * margins).clamp(min=0)
    return (shortfall * torch.where(answers > 0, positive_weights, 1)).sum(dim=1).mean()
