import numpy as np
import pytest

from surgvision.tracking.totals import Totals
from tests.surgvision.tracking.perfect import Perfect


def misses_mm(perfect, tracked, state, tool=0):
    """Of the fused tip and of the logged one, in the frames of this state."""
    return np.array(
        [
            np.linalg.norm(
                [each.tips[tool].position_mm - true, each.reading.logged_tips_mm[tool] - true],
                axis=1,
            )
            for each, true in zip(tracked, perfect.tips_mm[:, tool], strict=True)
            if tool in each.tips and each.tips[tool].state == state
        ]
    ).T


def test_vision_corrects_the_tracker_and_the_tracker_carries_a_tool_through_smoke(tmp_path):
    perfect = Perfect(tmp_path, seconds=8, smoke_s=(1, 2), tip_error_mm=3, field_error=0.15)
    tracked = perfect.follow(perfect.align()[0])
    assert {each.tips[0].state for each in tracked[25:50]} == {"predicted"}
    assert not any(each.poses for each in tracked[25:50])
    in_dropout = [each.tips[0] for each in tracked if np.isnan(each.reading.logged_tips_mm[0, 0])]
    assert [(tip.state, tip.position_mm) for tip in in_dropout[:5]] == [("seen", None)] * 5
    for state in ("fused", "predicted"):
        fused, logged = np.hstack([misses_mm(perfect, tracked, state, tool) for tool in (0, 1)])
        assert fused.mean() < 0.75 * logged.mean()


@pytest.mark.parametrize("inserted_mm", [8, 50])
def test_a_needle_s_insertion_is_not_taken_for_tracker_error(tmp_path, inserted_mm):
    perfect = Perfect(
        tmp_path, seconds=9, size=(320, 256), needle=True, inserted_mm=inserted_mm, tip_error_mm=0.5
    )
    alignment, facts = perfect.align()
    deepest = perfect.follow(alignment)[75:150]
    perfect.tips_mm = perfect.tips_mm[75:150]
    assert facts["tracker_error"]["Needle"]["steady"]["tip_mm"] < 1.5
    assert misses_mm(perfect, deepest, "fused")[0].max() < 2
    hidden_mm = [each.tips[0].hidden_mm for each in deepest if each.tips[0].state == "fused"]
    assert np.median(hidden_mm) == pytest.approx(inserted_mm, abs=2)


def test_the_path_in_space_is_the_true_one_and_without_a_log_it_is_in_pixels(tmp_path):
    perfect = Perfect(tmp_path)
    facts = []
    for tools, alignment in ((2, perfect.align()[0]), (0, None)):
        totals = Totals(tools)
        for each in perfect.follow(alignment):
            totals.add(each)
        facts.append(totals.facts(str))
    true_mm = np.linalg.norm(np.diff(perfect.tips_mm[:, 0], axis=0), axis=1).sum()
    motion = facts[0]["tools"][0]["motion"]
    assert 0.85 < motion["coverage"] < 0.95  # the dropout
    assert motion["path"] / motion["coverage"] == pytest.approx(true_mm, rel=0.12)
    units = [(each["motion"]["unit"], each["motion"]["includes_camera_motion"]) for each in facts]
    assert units == [("mm", False), ("px", True)]
