from hypothesis import given
from hypothesis import strategies as st

from surgvision.graphs.history import REACH_S, link, stretches
from surgvision.graphs.scenes import Node, Scene


def scene(time_s, *lefts):
    return Scene(
        "a",
        time_s,
        time_s,
        (100, 100),
        tuple(Node("tool", "grasper", (x, 0, x + 9, 9)) for x in lefts),
    )


def test_tools_of_one_name_keep_their_tracks_until_a_gap():
    tracks = link([scene(0, 10, 80), scene(1, 75, 12), scene(4, 70), scene(20, 70)])
    first, crossed, alone, later = tracks
    assert (crossed, alone) == ({0: first[1], 1: first[0]}, {0: first[1]})
    assert later[0] not in first.values()
    assert [track.number for track in (*first.values(), later[0])] == [1, 2, 1]


@given(st.integers(0, 1500), st.sets(st.integers(0, 1500), max_size=3))
def test_a_stream_is_cut_into_bounded_pieces_with_their_context(count, gaps):
    times = [index + 99 * sum(gap <= index for gap in gaps) for index in range(count)]
    emitted, known = [], set(times)
    for held, new in stretches((scene(time_s), None) for time_s in times):
        within = [each.time_s for each, _ in held]
        emitted += within[new]
        assert len(held) < 450
        assert within[-1] - within[0] == len(within) - 1
        assert {within[new][0] - REACH_S, within[new][-1] + REACH_S} & known <= set(within)
    assert emitted == times
