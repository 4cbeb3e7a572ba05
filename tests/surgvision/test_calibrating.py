import json

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from surgvision.calibration.options import BoardOptions, TipOptions
from surgvision.calibration.scope import calibrate_scope
from surgvision.calibration.tip import calibrate_tip
from surgvision.errors import InputError
from surgvision.formats.camera_file import read_camera
from surgvision.formats.transform import read_transform
from surgweb.cli import main
from tests.chessboard import HAND_EYE, MATRIX, TIP_MM, film_chessboard, pivot_poses, write_poses


def test_the_real_pivot_gives_its_known_tip(real_data, capsys):
    assert main(["calibrate-tip", str(real_data / "calibration/pivot")]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["tip_mm"], found["residual_mm"]) == ([-14.473, 394.634, -7.407], 1.761)


def test_a_pivot_and_a_stylus_find_the_same_tip(tmp_path):
    tool, stylus = pivot_poses(TIP_MM), pivot_poses([0, 0, 90], seed=1)
    stylus[:5, :3, 3] += 40  # still on its way to the tip
    log = write_poses(tmp_path / "a.mha", {"Tool": tool, "Stylus": stylus})
    pivot = calibrate_tip(log, TipOptions(sensor="tool"))
    touch = calibrate_tip(log, TipOptions(sensor="tool", stylus="stylus", stylus_tip_mm=(0, 0, 90)))
    assert pivot["tip_mm"] == touch["tip_mm"] == TIP_MM
    assert pivot["residual_mm"] == 0 < touch["residual_mm"]


def test_a_pivot_about_one_axis_is_refused(tmp_path):
    poses = np.tile(np.eye(4), (30, 1, 1))
    poses[:, :3, :3] = Rotation.from_euler("x", np.linspace(-1, 1, 30)[:, None]).as_matrix()
    with pytest.raises(InputError, match="wide cone"):
        calibrate_tip(write_poses(tmp_path / "a.mha", {"Tool": poses}))


@pytest.mark.parametrize("fisheye", [False, True])
def test_a_tracked_chessboard_gives_the_lens_the_hand_eye_and_the_clock(tmp_path, fisheye):
    video, log = film_chessboard(tmp_path, offset_s=1.37)
    options = BoardOptions(corners=(7, 4), square_mm=8, scope="scope", fisheye=fisheye)
    report = calibrate_scope(video, tmp_path / "out", options, log=log)
    assert report["clock_offset_s"] == pytest.approx(1.37, abs=0.01)
    assert report["camera_residual_px"] <= report["hand_eye_residual_px"] < 0.3
    assert read_camera(tmp_path / "out/camera.yml").matrix == pytest.approx(MATRIX, abs=4)
    error = read_transform(tmp_path / "out/handeye.txt") @ np.linalg.inv(HAND_EYE)
    assert np.linalg.norm(error[:3, 3]) < 1
    assert np.degrees(np.linalg.norm(cv2.Rodrigues(error[:3, :3])[0])) < 0.5


def test_a_wrong_count_of_corners_is_named_and_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="9×6 inner corners in 0 views"):
        options = BoardOptions(corners=(9, 6), square_mm=8)
        calibrate_scope(film_chessboard(tmp_path, frames=3)[0], tmp_path / "out", options)
    assert not (tmp_path / "out").exists()


def test_the_real_laparoscope_is_calibrated_as_well_as_its_makers_did(real_data, tmp_path):
    folder = real_data / "calibration/laparoscope"
    report = calibrate_scope(folder, tmp_path / "out", BoardOptions(size=(1920, 1080)))
    assert report["hand_eye_residual_px"] < 2.53
