import cv2
import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from surgvision.errors import InputError
from surgvision.formats.camera_file import read_camera, write_camera
from surgvision.formats.inspection import inspect
from surgvision.formats.manifest import read_manifest
from surgvision.formats.transform import read_transform
from surgvision.geometry.camera import Camera
from surgvision.geometry.poses import rigid

MATRIX = np.array([[700.0, 0, 360], [0, 710, 288], [0, 0, 1]])


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
@pytest.mark.parametrize(
    "keys", [("camera_matrix", "distortion_coefficients"), ("K", "distCoeffs")]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_camera_reads_back_as_opencv_wrote_it(tmp_path, suffix, keys, encoding):
    path = tmp_path / f"camera.{suffix}"
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write(keys[0], MATRIX)
    storage.write(keys[1], np.array([[-0.2, 0.1, 0, 0, 0]]))
    storage.release()
    path.write_text(path.read_text(), encoding, newline="\r\n")
    camera = read_camera(path)
    assert (camera.model, camera.size) == ("pinhole", None)
    assert camera.matrix.tolist() == MATRIX.tolist()
    assert camera.distortion.tolist() == [-0.2, 0.1, 0, 0, 0]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a: [1, 2",
        "- 1\n- 2",
        "K: [1, 2, 3]\nD: [0, 0, 0, 0]",
        "K: [7, 0, 3, 0, 7, 2, 0, 0, 1]",
        "a: " + "[" * 9999,
    ],
    ids=range(6),
)
def test_something_else_is_not_taken_for_a_camera(tmp_path, text):
    (tmp_path / "camera.yml").write_text(text)
    with pytest.raises(InputError, match=r"camera\.yml"):
        read_camera(tmp_path / "camera.yml")


def test_a_real_fisheye_is_not_taken_for_a_pinhole(real_data):
    camera = read_camera(real_data / "calibration/ros-fisheye-1080p.yaml")
    assert (camera.model, round(camera.matrix[0, 0], 3)) == ("fisheye", 742.86)


@given(
    st.tuples(*[st.floats(-3, 3)] * 3),
    st.tuples(*[st.floats(-999, 999)] * 3),
    st.sampled_from([(" ", "."), ("\t", ","), (",", "."), (", ", "."), (";", ","), (" ", ",")]),
    st.sampled_from(["", "Hand-eye of scope 2\n\n", "# 4 4\n"]),
)
def test_any_transform_survives_any_way_of_typing_it(tmp_path_factory, turn, shift, marks, title):
    matrix = rigid(Rotation.from_rotvec(turn).as_matrix(), np.array(shift))
    rows = [marks[0].join(f"{value:.6f}".replace(".", marks[1]) for value in row) for row in matrix]
    path = tmp_path_factory.mktemp("transform") / "handeye.txt"
    path.write_text(title + "\n".join(rows))
    assert read_transform(path) == pytest.approx(matrix, abs=1e-5)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.eye(3), "9 numbers in 3 rows"),
        (rigid(np.eye(3), np.ones(3)).T, "transpose"),
        (np.diag([1, 1, -1, 1]), "not a rotation"),
        (np.diag([2, 2, 2, 1]), "not a rotation"),
    ],
)
def test_a_matrix_that_is_not_rigid_is_refused(tmp_path, matrix, message):
    np.savetxt(tmp_path / "handeye.txt", matrix)
    with pytest.raises(InputError, match=message):
        read_transform(tmp_path / "handeye.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('video = "a"\nclock_ofset_s = 1', "clock_ofset_s: unknown key"),
        ('video = "a"\nclock_offset_s = 0,5', "line 2"),
        ('video = "a"\ntracker_log = "b"', "needs camera and scope and tools"),
        ('video = "a"\n[[tools]]\nname = "n"', "tools 1 sensor: field required"),
    ],
)
def test_a_mistake_in_a_manifest_is_named(tmp_path, text, message):
    (tmp_path / "recording.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path / "recording.toml")


def test_the_real_laparoscope_projects_with_its_known_residual(real_data):
    assert inspect(real_data / "calibration/laparoscope")["residual_px"] == 2.53


def test_a_plain_camera_needs_both_of_its_halves(tmp_path):
    np.savetxt(tmp_path / "calib.intrinsics.txt", MATRIX)
    with pytest.raises(InputError, match="half of a camera"):
        read_camera(tmp_path / "calib.intrinsics.txt")
    (tmp_path / "calib.distortion.txt").write_text("-0,2;0,1;0;0;0")
    camera = inspect(tmp_path / "calib.intrinsics.txt")
    assert (camera["matrix"], camera["distortion"]) == (MATRIX.tolist(), [-0.2, 0.1, 0, 0, 0])


def test_a_written_camera_opens_here_and_in_opencv(tmp_path):
    write_camera(tmp_path / "a.yml", Camera("fisheye", MATRIX, np.full(4, 1e-7), (720, 576)))
    camera = read_camera(tmp_path / "a.yml")
    assert (camera.model, camera.size, camera.distortion[0]) == ("fisheye", (720, 576), 1e-7)
    storage = cv2.FileStorage(str(tmp_path / "a.yml"), cv2.FILE_STORAGE_READ)
    assert storage.getNode("camera_matrix").mat().tolist() == MATRIX.tolist()


@pytest.mark.parametrize(
    ("name", "shift_mm"),
    [
        ("NeedleTipToNeedle", [17.838, 15.852, 58.724]),
        ("CauteryTipToCautery", [181.66, -4.632, 25.914]),
    ],
)
def test_real_slicer_transforms_give_their_known_translation(real_data, name, shift_mm):
    matrix = read_transform(real_data / f"calibration/{name}.h5")
    assert matrix[:3, 3] == pytest.approx(shift_mm, abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "turn"),
    [
        ("AffineTransform", "1 0 0 0 0 -1 0 1 0"),
        ("Euler3DTransform", "1.5707963268 0 0"),
        ("VersorRigid3DTransform", "0.7071067812 0 0"),
    ],
)
def test_an_itk_transform_is_inverted_and_brought_to_ras(tmp_path, kind, turn):
    (tmp_path / "a.tfm").write_text(
        f"#Insight Transform File V1.0\nTransform: {kind}_double_3_3\n"
        f"Parameters: {turn} 1 2 3\nFixedParameters: 0 10 0\n"
    )
    # In LPS, a quarter turn about x around (0, 10, 0) and the shift take (5, 10, 4) to (6, 8, 3).
    assert read_transform(tmp_path / "a.tfm") @ [-6, -8, 3, 1] == pytest.approx([-5, -10, 4, 1])


def test_an_hdf5_file_cannot_lead_to_another(tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["TransformGroup/0/TransformType"] = [b"TranslationTransform_double_3_3"]
        file["TransformGroup/0/TransformParameters"] = [1.0, 2, 3]
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["TransformGroup"] = h5py.ExternalLink(tmp_path / "other.h5", "TransformGroup")
    assert read_transform(tmp_path / "other.h5")[:3, 3].tolist() == [1, 2, -3]
    with pytest.raises(InputError, match=r"a\.h5"):
        read_transform(tmp_path / "a.h5")
