import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgvision.geometry.bars import outside_px, pixel_grid, rescale
from surgvision.geometry.clock import Clock
from surgvision.geometry.rig import SteadyError
from surgvision.recording import open_recording
from surgvision.tracking.alignment import Alignment
from surgvision.tracking.identities import Expectation, Identities
from tests.surgvision.tracking.perfect import Perfect

SIZE, FRAME = (320, 256), (960, 768)
TISSUE = np.full((256, 320, 3), 120, np.uint8)


def bar(tip, base):
    return np.array([[*tip, 12], [*base, 12]], float)


def see(identities, time_s, *bars, log=None, image=TISSUE):
    outside = outside_px(np.stack(bars), pixel_grid(SIZE)).min(axis=0).reshape(SIZE[::-1])
    probability = (255 * (0.5 - outside / 2).clip(0, 1) * image[..., 0].clip(0, 1)).astype(np.uint8)
    return identities.poses(image, probability, FRAME, time_s, log)


@given(st.floats(-180, 180), st.floats(-15, 15), st.floats(-15, 15), st.booleans())
def test_tip_and_angle_are_found_from_any_side_of_a_square_or_round_view(angle_deg, x, y, is_round):
    tip = np.array([160 + x, 128 + y])
    tool = bar(
        tip, tip - 400 * np.array([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))])
    )
    lit = (np.linalg.norm(pixel_grid(SIZE) - [160, 128], axis=1) < 120).reshape(256, 320, 1)
    [pose] = see(Identities(), 0, tool, image=TISSUE * (lit | (not is_round))).values()
    assert pose.bar[0, :2] == pytest.approx(rescale(tool, SIZE, FRAME)[0, :2], abs=4)
    assert abs((pose.angle_deg - angle_deg + 180) % 360 - 180) < 1.5


def test_two_tools_keep_their_numbers_while_they_touch():
    identities = Identities()
    for frame, reach in enumerate([*range(130, 166, 3), *range(166, 130, -3)]):
        poses = see(
            identities, frame / 25, bar((reach, 120), (0, 90)), bar((320 - reach, 124), (320, 180))
        )
        if frame == 0:
            left = min(poses, key=lambda tool: poses[tool].bar[1, 0])
        assert sorted(poses) == [0, 1]
        assert poses[left].bar[1, 0] < 30
        assert poses[left].bar[0, 0] == pytest.approx(3 * reach, abs=30)


def test_a_tool_that_comes_back_by_the_same_side_has_its_old_number():
    identities, left, right = Identities(), bar((150, 120), (0, 90)), bar((220, 60), (320, 60))
    assert list(see(identities, 0, left)) == [0]
    assert list(see(identities, 5, right)) == [1]
    assert list(see(identities, 9, left)) == [0]


def test_the_log_names_tools_and_leaves_out_what_it_does_not_track():
    tracked, untracked = bar((150, 200), (0, 220)), bar((220, 40), (320, 30))
    logged = rescale(
        np.stack([np.full((2, 3), np.nan), tracked + np.array([6, 8, 0])]), SIZE, FRAME
    )
    assert list(
        see(Identities(), 0, tracked, untracked, log=Expectation(logged, np.array([True, True])))
    ) == [1]
    in_dropout = Expectation(logged, np.array([False, True]))
    assert list(see(Identities(), 0, tracked, untracked, log=in_dropout)) == [0, 1]


@pytest.mark.parametrize("with_log", [False, True])
def test_crossing_tools_keep_their_numbers_through_smoke_and_leaving_the_view(tmp_path, with_log):
    perfect = Perfect(tmp_path, seconds=10, crossing=True, smoke_s=(2, 3), away_s=(6, 7))
    tracked = perfect.follow(perfect.align()[0] if with_log else None)
    # For each true tool, the number that most of its pixels were given in each frame.
    numbers = [
        [
            np.bincount(each.mask()[mask == tool]).argmax()
            for each, mask in zip(tracked, perfect.masks, strict=True)
            if (mask == tool).sum() > 300
        ]
        for tool in (1, 2)
    ]
    assert min(map(len, numbers)) > 150
    assert sorted(tuple(set(each)) for each in numbers) == [(1,), (2,)]


@pytest.mark.parametrize("seed", [3, 4])
def test_tools_are_named_rightly_in_a_video_that_begins_before_its_log(tmp_path, seed):
    perfect = Perfect(tmp_path, seconds=3, clock_offset_s=-1, seed=seed)
    rig = open_recording(tmp_path).rig
    first = perfect.follow(Alignment(rig, Clock(-1), "given", [SteadyError()] * 2))[0]
    assert (first.mask() == perfect.masks[0]).mean() > 0.99


def test_one_tool_across_a_corner_is_not_taken_for_two():
    assert len(see(Identities(), 0, bar((150, -30), (-30, 140)))) == 1


def test_what_comes_in_elsewhere_is_not_taken_for_a_tool_in_a_dropout():
    identities, tool, probe = Identities(), bar((150, 200), (0, 220)), bar((220, 40), (320, 30))
    see(identities, 0, tool, log=Expectation(rescale(tool[None], SIZE, FRAME), np.array([True])))
    lost = Expectation(np.full((1, 2, 3), np.nan), np.array([False]))
    assert see(identities, 2, probe, log=lost) == {}
    assert list(see(identities, 3, tool, probe, log=lost)) == [0]
