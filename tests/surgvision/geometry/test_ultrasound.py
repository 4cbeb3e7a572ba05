import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from surgvision.geometry.poses import rigid
from surgvision.geometry.ultrasound import distance_to_plane_mm


@given(st.integers(0, 2**31), st.floats(-89, 89), st.floats(-60, 60), st.floats(0.05, 1))
def test_a_line_meets_the_plane_where_it_was_aimed_unless_nearly_parallel(
    seed, steepness_deg, ahead_mm, mm_per_pixel
):
    rng = np.random.default_rng(seed)
    turn, origin_mm = Rotation.random(rng=rng), rng.normal(0, 50, 3)
    slope = np.radians(steepness_deg)
    axis = turn.apply([np.cos(slope), 0, np.sin(slope)])
    tip_mm = origin_mm + turn.apply([12, 30, 0]) - ahead_mm * axis
    plane = rigid(turn.as_matrix() * mm_per_pixel, origin_mm)
    [found_mm] = distance_to_plane_mm(tip_mm[None], axis[None], plane[None])
    if abs(abs(steepness_deg) - 10) > 0.01:
        assert found_mm == (
            np.inf if abs(steepness_deg) < 10 else pytest.approx(ahead_mm, abs=1e-6)
        )
