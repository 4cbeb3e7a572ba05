import pytest

from surgvision.evaluation.graphs import score_graphs
from surgvision.graphs.scenes import Edge, Node, Scene, Vocabulary

WORDS = Vocabulary(("hook",), ("liver",), ("idle", "cut", "clip"), True, False)


def scene(frame, scores, left=0, is_labelled=True):
    nodes = (Node("tool", "hook", (left, 0, left + 10, 10)), Node("tissue", "liver", None))
    return Scene("a", frame, frame, (99, 99), nodes, (Edge(0, 1, scores),), is_labelled)


def test_a_misplaced_tool_is_both_missed_and_spare_and_an_absent_class_has_no_score():
    truth = [
        scene(0, {"cut": 1}),
        scene(1, {"cut": 1}),
        scene(2, {"idle": 1}),
        scene(3, {}, is_labelled=False),
    ]
    predicted = [
        scene(0, {"cut": 0.8}),
        scene(1, {"cut": 0.9}, left=50),
        scene(2, {"idle": 0.6}),
        scene(3, {"cut": 1}),
    ]
    scores = score_graphs(truth, predicted, WORDS)
    assert scores["classes"][1] == {
        "name": "cut",
        "said": 2,
        "taken_for": [0, 1, 0],
        "count": 2,
        "average_precision": 0.25,
        "recall": 0.5,
        "precision": 0.5,
    }
    assert scores["classes"][2]["average_precision"] is None
    assert (scores["interaction_map"], scores["recall"]) == (0.625, 0.75)
    assert scores["accuracy"] == pytest.approx(2 / 3)
