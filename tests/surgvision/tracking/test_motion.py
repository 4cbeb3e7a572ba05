import numpy as np
import pytest

from surgvision.errors import InputError
from surgvision.evaluation.motion import motion_tables
from surgvision.tracking.motion import Trace, both_hands

TIMES_S = np.arange(500) / 25


def motion(points, times_s=TIMES_S):
    trace = Trace(points.shape[1])
    for time_s, point in zip(times_s, points, strict=True):
        trace.add(time_s, None if np.isnan(point[0]) else point)
    return trace.motion()


def along_x(x):
    return np.column_stack([x, np.zeros_like(x)])


def test_neither_jitter_nor_a_gap_counts_as_a_path():
    x = 50 * TIMES_S + 1000 * (TIMES_S > 10)
    jittery = along_x(x) + np.random.default_rng(0).normal(0, 1.5, (500, 2))
    jittery[250] = np.nan
    assert motion(jittery).metrics(5, 20)["path"] == pytest.approx(1000, rel=0.03)
    with_lost_frames = motion(along_x(x), TIMES_S + 20 * (TIMES_S > 10)).metrics(5, 40)
    assert with_lost_frames["path"] == pytest.approx(1000, rel=0.03)
    assert with_lost_frames["coverage"] == pytest.approx(0.5, abs=0.02)


def test_a_helix_has_the_speed_jerk_and_volume_of_its_formula():
    turn = 2 * TIMES_S
    found = motion(np.column_stack([10 * np.cos(turn), 10 * np.sin(turn), TIMES_S])).metrics(5, 20)
    assert found["mean_speed"] == pytest.approx(np.hypot(20, 1), rel=0.03)
    assert found["rms_jerk"] == pytest.approx(10 * 2**3, rel=0.05)
    assert found["extent"] == pytest.approx(np.pi * 10**2 * 20, rel=0.15)
    assert found["idle_s"] == 0


def test_a_pause_is_idle_and_a_tremor_is_less_smooth():
    reach = 20 * TIMES_S.clip(max=12)
    steady = motion(along_x(reach)).metrics(5, 20)
    shaky = motion(along_x(reach + 2 * np.sin(9 * TIMES_S))).metrics(5, 20)
    assert steady["idle_s"] == pytest.approx(8, abs=0.3)
    assert shaky["smoothness"] < steady["smoothness"] - 1


def test_hands_that_take_turns_are_told_from_hands_that_work_together():
    first, second = (motion(along_x(20 * TIMES_S.clip(*span))) for span in ((0, 10), (10, 15)))
    in_turn, together = both_hands([first, second], 5), both_hands([first, first], 5)
    assert (in_turn["both_moving"], in_turn["balance"]) == pytest.approx((0, 0.5), abs=0.03)
    assert (together["both_moving"], together["speed_correlation"]) == (1, 1)
    assert both_hands([first], 5) is None


def test_a_comparison_never_mixes_units_and_states_coverage_and_smoothing():
    def report(unit, size):
        facts = {"unit": unit, "smoothing_s": 0.2, "idle_below": 5, "both_hands": None}
        tool = {"name": "a", "motion": motion(along_x(TIMES_S)).metrics(5, 40)}
        return unit, {"motion": facts, "size": size, "tools": [tool]}

    small, large = (720, 576), (1920, 1080)
    tables = motion_tables(
        [report(*each) for each in [("px", small), ("mm", small), ("px", large), ("mm", large)]]
    )
    assert [[row[0] for row in table.rows] for table in tables] == [["mm", "mm"], ["px"], ["px"]]
    assert ["camera's own motion" in table.title for table in tables] == [False, True, True]
    first = dict(zip(tables[0].columns, tables[0].rows[0], strict=True))
    assert (first["smoothing_s"], first["coverage"], first["path_mm"]) == (0.2, 0.5, 20)
    with pytest.raises(InputError, match="old has no motion metrics"):
        motion_tables([("old", {})])
