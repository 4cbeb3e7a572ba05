"""graphs.jsonl: one frame's graph on each line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from surgvision.arrays import Size
from surgvision.graphs.scenes import Edge, Node, Scene

GRAPHS = "graphs.jsonl"


def write_graphs(path: Path, scenes: Iterable[Scene]) -> int:
    """Returns the number of frames."""
    count = 0
    with path.open("w", encoding="utf-8") as file:
        for scene in scenes:
            print(json.dumps(graph_line(scene), ensure_ascii=False), file=file)
            count += 1
    return count


def read_graphs(path: Path) -> Iterator[Scene]:
    with path.open(encoding="utf-8") as file:
        yield from (scene_from(json.loads(line)) for line in file)


def graph_line(scene: Scene) -> dict[str, Any]:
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
    return place | {"size": scene.size, "nodes": nodes, "edges": edges}


def scene_from(line: dict[str, Any]) -> Scene:
    places = {node["id"]: index for index, node in enumerate(line["nodes"])}
    nodes = (
        Node(node["kind"], node["name"], node["box"] and tuple(node["box"]), node.get("score", 1))
        for node in line["nodes"]
    )
    edges = (
        Edge(places[edge["tool"]], places[edge["tissue"]], edge["scores"]) for edge in line["edges"]
    )
    width, height = line["size"]
    size: Size = (int(width), int(height))
    return Scene(
        line["sequence"],
        int(line["frame"]),
        float(line["time_s"]),
        size,
        tuple(nodes),
        tuple(edges),
    )
