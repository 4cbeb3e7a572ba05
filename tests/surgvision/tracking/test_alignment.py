from dataclasses import replace

import pytest

from surgvision.errors import InputError
from surgvision.synthetic.recording import make_recording
from tests.samples import change_manifest
from tests.surgvision.tracking.perfect import SMALL, Perfect


def align(folder, log_from=None, **changes):
    perfect = Perfect(folder / "a", **changes)
    if log_from:
        make_recording(folder / "b", replace(SMALL, **log_from))
        (folder / "b/aurora.tsv").replace(folder / "a/aurora.tsv")
    return perfect.align()[1]


@pytest.mark.parametrize(
    "changes",
    [
        {"clock_offset_s": 0.06, "seed": 1},
        {"clock_offset_s": 30.31, "seed": 2},
        {"clock_offset_s": -2.5, "seed": 3},
        {"clock_offset_s": 4.2, "seed": 4, "angle_error_deg": 16, "tip_error_mm": 4},
    ],
    ids=str,
)
def test_the_clock_offset_and_the_steady_error_are_found(tmp_path, changes):
    facts = align(tmp_path, **changes)
    assert facts["clock_offset_source"] == "found"
    assert facts["clock_offset_s"] == pytest.approx(changes["clock_offset_s"], abs=0.04)
    assert facts["clock_drift_ppm"] == 0
    scope, *tools = facts["dropouts"]  # a log that starts late has one for every sensor
    assert scope["total_s"] == pytest.approx(max(0, -changes["clock_offset_s"]), abs=0.05)
    assert all(0 <= each["total_s"] - scope["total_s"] < 0.5 and each["count"] for each in tools)
    for miss in facts["tracker_error"].values():
        assert miss["corrected"]["angle_deg"] < 1.5 < 4 < miss["logged"]["angle_deg"]
        assert miss["corrected"]["tip_px"] < 2
        assert miss["steady"]["angle_deg"] == pytest.approx(
            changes.get("angle_error_deg", 7), abs=2
        )


@pytest.mark.parametrize("given_s", [None, SMALL.clock_offset_s])
def test_a_drifting_clock_is_followed_from_the_first_frame_to_the_last(tmp_path, given_s):
    perfect = Perfect(tmp_path, seconds=10, clock_drift=0.03)
    change_manifest(tmp_path, lambda facts: facts.update(clock_offset_s=given_s))
    facts = perfect.align()[1]
    assert facts["clock_offset_s"] == pytest.approx(SMALL.clock_offset_s, abs=0.04)
    assert facts["clock_drift_s"] == pytest.approx(0.3, abs=0.04)


def test_still_tools_leave_the_offset_uncertain(tmp_path):
    assert align(tmp_path, motion=0)["clock_offset_source"] == "uncertain"


@pytest.mark.parametrize("seed", [5, 6, 7])
def test_the_log_of_another_recording_is_refused(tmp_path, seed):
    with pytest.raises(InputError, match="does not overlap the video"):
        align(tmp_path, log_from={"seed": seed})
