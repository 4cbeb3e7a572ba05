from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgvision.graphs.moments import Moment, Thing, predicted_moments, scene_of
from surgvision.graphs.scenes import Edge, Node, Scene, Vocabulary
from surgvision.graphs.timeline import compared, corrected, episodes, spans, totals

WORDS = Vocabulary(("hook",), ("liver", "duct"), ("idle", "cut", "burn"), True, False)
ANSWERS = {
    "i": {"idle": 0.9},
    "c": {"cut": 0.9},
    "b": {"cut": 0.8, "burn": 0.7},
    "?": {"cut": 0.4, "idle": 0.3},
}


def scene(time_s, letter):
    """A space is a frame with no tool."""
    if letter == " ":
        return Scene("a", time_s, time_s, (99, 99))
    nodes = (Node("tool", "hook", (time_s, 0, time_s + 10, 10)), Node("tissue", "liver", None))
    return Scene("a", time_s, time_s, (99, 99), nodes, (Edge(0, 1, ANSWERS[letter]),))


def moments(script):
    """A dot is a second with no frame."""
    scenes = [scene(time_s, letter) for time_s, letter in enumerate(script) if letter != "."]
    return list(predicted_moments(scenes, WORDS, 1))


def told(found, end_s=99):
    return [(e.interaction, e.status, e.start_s, e.end_s) for e in episodes(found, 1, end_s)]


def mark(time_s, *acts):
    status = "reviewed" if acts else "unknown"
    return Moment(0, time_s, (Thing("tool", "hook", 1, (1, 1, 5, 5), acts, None, status),), "ann")


@pytest.mark.parametrize("script", ["cccccc", "cciccc", "cc ccc", "c?c?cc", "cccccc   c   "])
def test_a_timeline_does_not_flicker(script):
    assert told(moments(script)) == [("cut", "predicted", 0, 6)]


def test_two_interactions_hold_at_once_and_a_weak_guess_is_uncertain():
    assert told(moments("ccbb??"), end_s=5.5) == [
        ("cut", "predicted", 0, 4),
        ("burn", "predicted", 2, 4),
        ("cut", "uncertain", 4, 5.5),
    ]


def test_time_with_no_frame_is_unknown_and_not_idle():
    assert told(moments("cc" + "." * 20 + "ii")) == [
        ("cut", "predicted", 0, 2),
        ("idle", "predicted", 22, 24),
    ]


def test_an_interaction_s_chance_adds_up_over_named_targets():
    nodes = (Node("tool", "hook", (0, 0, 9, 9)), *(Node("tissue", n, None) for n in WORDS.tissues))
    edges = (Edge(0, 1, {"cut": 0.3}), Edge(0, 2, {"cut": 0.4}))
    (moment,) = predicted_moments([Scene("a", 0, 0, (9, 9), nodes, edges)], WORDS, 1)
    assert moment.things == (
        Thing("tool", "hook", 1, (0, 0, 9, 9), ("cut",), "duct", "predicted", 0.7),
    )


def test_reviewed_predicted_and_uncertain_time_are_kept_apart():
    predicted = moments("cccc??")
    shown = corrected(predicted, [mark(1.4, "cut"), mark(2)], 1)
    (row,) = totals(shown, 1, 6)
    assert (row.episodes, row.reviewed_s, row.predicted_s, row.uncertain_s) == (1, 1, 3, 2)
    assert shown[2].things[0] == replace(predicted[2].things[0], box=(1, 1, 5, 5))


def test_only_stated_interactions_become_labels():
    edges = [
        scene_of(each, "a", (99, 99), WORDS).edges for each in (mark(0, "cut", "burn"), mark(0))
    ]
    assert edges == [(Edge(0, 1, {"cut": 1, "burn": 1}),), ()]


def test_sources_are_compared_only_where_both_know():
    marks = [mark(0, "cut"), mark(1, "idle"), mark(2), mark(9, "cut")]
    assert list(compared(moments("ccc"), marks, 1)) == [(0, []), (1, ["hook"]), (2, [])]


@given(st.sets(st.integers(0, 200)))
def test_each_marked_second_is_counted_once_however_many_frames_of_it_are_marked(frames):
    marks = [mark(frame / 25, "cut") for frame in sorted(frames)]
    covered = [(start_s, end_s) for _, start_s, end_s in spans(marks, 1, 99)]
    assert all(
        start_s <= each.time_s < end_s
        for each, (start_s, end_s) in zip(marks, covered, strict=True)
    )
    assert sum(end_s - start_s for start_s, end_s in covered) == pytest.approx(
        len({frame // 25 for frame in frames})
    )
