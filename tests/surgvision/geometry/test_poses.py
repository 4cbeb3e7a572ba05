import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from surgvision.errors import InputError
from surgvision.geometry.poses import Sensor, TrackerLog, invert


def sensor(times_s, seed=0, name="Port 1", invalid=()):
    rng = np.random.default_rng(seed)
    positions_mm = rng.normal(0, 100, (len(times_s), 3))
    positions_mm[list(invalid)] = np.nan
    return Sensor(
        name, np.array(times_s), positions_mm, Rotation.random(len(times_s), rng=rng).as_quat()
    )


@given(st.integers(0, 999), st.floats(0, 0.3))
def test_poses_between_samples_are_slerped_and_invertible(seed, time_s):
    tracked = sensor([0, 0.1, 0.2, 0.3], seed)
    pose = tracked.poses_at(np.array([time_s]))[0]
    slerped = Slerp(tracked.times_s, Rotation.from_quat(tracked.quaternions))(time_s)
    assert pose[:3, :3] == pytest.approx(slerped.as_matrix(), abs=1e-6)
    assert pose[0, 3] == pytest.approx(
        np.interp(time_s, tracked.times_s, tracked.positions_mm[:, 0])
    )
    assert invert(pose) @ pose == pytest.approx(np.eye(4), abs=1e-9)


def test_nothing_is_interpolated_across_a_dropout_or_a_pause():
    tracked = sensor([0, 0.1, 0.2, 0.3, 0.4, 5, 5.1], invalid=[2])
    times_s = np.array([-1, 0.05, 0.15, 0.25, 0.35, 3, 5.05, 6])
    assert times_s[np.isfinite(tracked.poses_at(times_s)[:, 0, 0])].tolist() == [0.05, 0.35, 5.05]
    assert tracked.valid_spans_s().tolist() == [[0, 0.1], [0.3, 0.4], [5, 5.1]]


def test_a_sensor_is_found_by_its_unambiguous_beginning():
    log = TrackerLog(
        "log.tsv", [sensor([0], name=name) for name in ("Port 1: A", "Port 10:  B", "Port 11: C")]
    )
    assert log.sensor("port 1").name == "Port 1: A"
    assert log.sensor("Port 10: B").name == "Port 10:  B"
    with pytest.raises(InputError, match="more than one"):
        log.sensor("Port")
    with pytest.raises(InputError, match=r"no sensor “Port 2”.*Port 11: C"):
        log.sensor("Port 2")
