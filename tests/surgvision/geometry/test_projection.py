import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from surgvision.geometry.bars import is_seen
from surgvision.geometry.camera import Camera
from surgvision.geometry.poses import rigid
from surgvision.geometry.rig import Rig, SteadyError, TrackedTool

MATRIX = np.array([[500.0, 0, 320], [0, 500, 240], [0, 0, 1]])
TOOL = TrackedTool("tool", None, np.zeros(3), np.array([0, 0, 1.0]), 5)


def bar(tip_mm, turn, k1=0.0):
    camera = Camera("pinhole", MATRIX, np.array([k1, 0, 0, 0, 0]), (640, 480))
    pose = rigid(Rotation.from_rotvec(turn).as_matrix(), np.array(tip_mm, float))
    return Rig(camera, None, np.eye(4), [TOOL]).project(TOOL, pose[None], SteadyError())[0]


def test_a_shaft_runs_from_its_tip_to_the_edge_of_the_picture():
    tip, base = bar([10, 0, 100], [0, np.pi / 2, 0])
    assert tip == pytest.approx([370, 240, 12.5])
    assert base == pytest.approx([0, 240, 12.5], abs=8)


def test_distortion_does_not_fold_a_far_tool_into_the_picture():
    folding = Camera("pinhole", MATRIX, np.array([-0.2, 0, 0, 0, 0]), (640, 480))
    assert 0 < folding.project(np.array([[220.0, 0, 100]]))[0, 0] < 640
    assert not is_seen(bar([220, 0, 100], [0, -np.pi / 2, 0], k1=-0.2))


@given(
    st.tuples(*[st.floats(-150, 150)] * 3), st.tuples(*[st.floats(-3, 3)] * 3), st.floats(-0.2, 0.1)
)
def test_what_is_drawn_of_any_tool_is_in_front_and_near_the_picture(tip_mm, turn, k1):
    ends = bar(tip_mm, turn, k1)
    assert not is_seen(ends) or (
        (ends[:, 2] > 0).all() and (abs(ends[:, :2] - [320, 240]) < [400, 320]).all()
    )


@given(st.floats(-30, 30), st.floats(-30, 30))
def test_a_resized_camera_sees_the_same_point_of_the_picture(x, y):
    camera, point = (
        Camera("fisheye", MATRIX, np.array([0.1, 0, 0, 0]), (640, 480)),
        np.array([[x, y, 90]]),
    )
    assert camera.resized((1280, 960)).project(point) == pytest.approx(
        2 * camera.project(point) + 0.5
    )
