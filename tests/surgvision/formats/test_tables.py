import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from surgvision.errors import InputError
from surgvision.formats import rows
from surgvision.formats.inspection import inspect
from surgvision.formats.mapping import Mapping
from surgvision.formats.proposal import propose_mapping
from surgvision.formats.table import open_table
from surgvision.formats.tracker_log import read_log

TABLE = "time_ms,x,y,z,qx,qy,qz,qw,note\n" + "".join(
    f"{1000 + 25 * at},{at}.5,-2.25,3,0.8,0,0,0.6,a\n" for at in range(9)
)


def read(path, content=None, **answers):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_log(path, Mapping(**propose_mapping(open_table(path)) | answers))


@pytest.mark.parametrize(
    ("name", "answers", "samples", "valid", "duration_s", "first_mm"),
    [
        ("aurora-home-made.csv", {"unit": "mm"}, 158, [156, 154, 149, 157], 7.381, 102.84),
        (
            "aurora-robot-xyzw.csv",
            {"unit": "mm", "time": {"time": "s"}},
            321,
            [321],
            18.075,
            57.816,
        ),
        ("polhemus-matrices.traj", {"unit": "m", "rate_hz": 100}, 290, [290], 2.89, 1207.16),
    ],
)
def test_real_tables_need_only_what_they_do_not_state(
    real_data, name, answers, samples, valid, duration_s, first_mm
):
    path = real_data / "trackers" / name
    shown = inspect(path)
    assert (shown["kind"], len(shown["questions"])) == ("table", len(answers))
    assert "sensors" not in shown
    log = read(path, **answers)
    first = log.sensors[0]
    assert [sensor.valid.sum() for sensor in log.sensors] == valid
    assert (len(first.times_s), round(log.duration_s, 3)) == (samples, duration_s)
    assert first.positions_mm[first.valid][0, 0] == pytest.approx(first_mm, abs=1e-3)


@pytest.mark.parametrize(
    "saved",
    [
        TABLE,
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        TABLE.replace(",", "  ").upper(),
        "Session 4\nday,month,year\n2,2,2021\n\n" + TABLE.replace("\n", "\n,,,\n"),
        TABLE.replace("note\n", "note\nms,in,in,in,-,-,-,-,-\n"),
        TABLE.replace("-2.25", '"-2.25"').encode("utf-8-sig"),
        TABLE + "1225,9.5,-2.",
        TABLE + "1225,9.5,-2.,,,,,,\n",
    ],
    ids=range(9),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, saved):
    (sensor,) = read(tmp_path / "log.csv", saved, unit="in").sensors
    assert sensor.times_s == pytest.approx(np.arange(9) * 0.025)
    assert sensor.positions_mm[8] == pytest.approx(np.multiply([8.5, -2.25, 3], 25.4))
    assert sensor.quaternions[8] == pytest.approx([0.8, 0, 0, 0.6])


def test_an_order_that_the_names_do_not_state_is_asked_for(tmp_path):
    (tmp_path / "log.csv").write_text(TABLE.replace("qx,qy,qz,qw", "q1,q2,q3,q4"))
    assert len(inspect(tmp_path / "log.csv")["questions"]) == 2
    with pytest.raises(InputError, match=r"needs a column mapping.*unit.*which order"):
        read_log(tmp_path / "log.csv")


@given(st.tuples(*[st.floats(-1, 1)] * 3))
def test_every_form_of_a_rotation_gives_that_rotation(tmp_path_factory, vector):
    turn = Rotation.from_rotvec(np.multiply(vector, 0.8))
    path = tmp_path_factory.mktemp("turns") / "log.txt"
    for form, numbers in {
        "wxyz": turn.as_quat(scalar_first=True),
        "xyzw": turn.as_quat(),
        "zyx_deg": turn.as_euler("ZYX", degrees=True),
        "zyx_rad": turn.as_euler("ZYX"),
        "vector_rad": turn.as_rotvec(),
        "matrix": turn.as_matrix().ravel(),
        "matrix_by_columns": turn.as_matrix().T.ravel(),
    }.items():
        np.savetxt(path, [[1, 2, 3, *numbers]] * 2)
        columns = [str(at) for at in range(1, 4 + len(numbers))]
        sensors = [{"name": "a", "position": columns[:3], "rotation": columns[3:]}]
        log = read(path, unit="mm", rotation=form, rate_hz=1, sensors=sensors)
        assert Rotation.from_quat(log.sensors[0].quaternions[0]).approx_equal(turn, 1e-6)


def test_sensors_that_take_turns_are_told_apart_across_midnight(tmp_path):
    stamps = ["23:59:59.5", "23:59:59.75", "00:00:00.5", "00:00:00.75"]
    table = "Time,Sensor,x_cm,y_cm,z_cm,yaw_deg,pitch_deg,roll_deg\n" + "".join(
        f"{stamp},{'AB'[at % 2]},{at + 1},0,0,0,0,0\n" for at, stamp in enumerate(stamps)
    )
    a, b = read(tmp_path / "log.csv", table).sensors
    assert (a.name, a.times_s.tolist(), a.positions_mm[:, 0].tolist()) == ("A", [0, 1], [10, 30])
    assert (b.name, b.times_s.tolist()) == ("B", [0.25, 1.25])


def test_blocks_may_end_anywhere(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "_BLOCK_CHARACTERS", 25)
    matrices = "".join(f"1 0 0 {at}\n0 1 0 1\n0 0 1 0\n0 0 0 1\n\n" for at in range(20))
    (sensor,) = read(tmp_path / "log.traj", matrices + "1 0 0", unit="mm", rate_hz=10).sensors
    assert sensor.positions_mm[:, 0].tolist() == list(range(20))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("4.5", "four", "line 6: “four” is not a number"),
        ("1100", "900", "line 6: the time goes backwards"),
        ("4.5,-2.25,3,0.8", "4.5,-2.25,3,800", "line 6: .* not rotations"),
        ("4.5,-2.25,3,0.8,0,0,0.6,a", "4.5", "line 6: the row has 2 cells"),
    ],
)
def test_a_broken_table_is_refused_with_the_place_and_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=rf"log\.csv, {cause}"):
        read(tmp_path / "log.csv", TABLE.replace(old, new), unit="mm")


@given(st.integers(0, len(TABLE)), st.integers(0, 60), st.text(max_size=5))
def test_any_damage_gives_a_reading_or_a_message(tmp_path_factory, at, cut, junk):
    path = tmp_path_factory.mktemp("table") / "log.csv"
    path.write_text(TABLE)
    mapping = Mapping(unit="mm", **propose_mapping(open_table(path)))
    path.write_text(TABLE[:at] + junk + TABLE[at + cut :])
    try:
        (sensor,) = read_log(path, mapping).sensors
    except InputError as error:
        assert "log.csv" in str(error)
    else:
        assert (np.diff(sensor.times_s) >= 0).all()
        assert np.isfinite(sensor.quaternions[sensor.valid]).all()
