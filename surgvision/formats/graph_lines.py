"""graphs.jsonl: one frame's graph on each line."""

import json
from collections.abc import Iterable
from pathlib import Path

from surgvision.graphs.scenes import Scene

GRAPHS = "graphs.jsonl"


def write_graphs(path: Path, scenes: Iterable[Scene]) -> int:
    """Returns the number of frames."""
    count = 0
    with path.open("w", encoding="utf-8") as file:
        for scene in scenes:
            nodes = [
                {
                    "id": index,
                    "kind": node.kind,
                    "name": node.name,
                    "box": node.box and [round(side, 1) for side in node.box],
                    "score": round(node.score, 4),
                }
                for index, node in enumerate(scene.nodes)
            ]
            edges = [
                {
                    "tool": edge.tool,
                    "tissue": edge.tissue,
                    "scores": {name: round(score, 6) for name, score in edge.scores.items()},
                }
                for edge in scene.edges
            ]
            place = {"sequence": scene.sequence, "frame": scene.frame, "time_s": scene.time_s}
            print(
                json.dumps(place | {"nodes": nodes, "edges": edges}, ensure_ascii=False), file=file
            )
            count += 1
    return count
