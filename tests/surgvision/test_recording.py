import numpy as np
import pytest

from surgvision.errors import InputError
from surgvision.formats.manifest import Setup, write_manifest
from surgvision.recording import open_recording
from tests.samples import change_manifest, replace_text


def backwards_camera(folder):
    np.savetxt(
        folder / "handeye.txt",
        np.diag([1, -1, -1, 1]) @ np.loadtxt(folder / "handeye.txt")
        - np.eye(4, k=1) * [0, 0, 0, 900],
    )


def short_log(folder):
    lines = (folder / "aurora.tsv").read_text().splitlines(keepends=True)
    (folder / "aurora.tsv").write_text("".join(lines[:40]))


def scope_without_roll(folder):
    header, *rows = (line.split("\t") for line in (folder / "aurora.tsv").read_text().splitlines())
    at = header.index("Q0")
    for number, row in enumerate(rows):
        row[at : at + 4] = ["1", f"{number}e-5", f"{number}e-6", "0"]
    (folder / "aurora.tsv").write_text("\n".join(map("\t".join, [header, *rows])))


FAULTS = {
    "5-DOF sensor": scope_without_roll,
    "does not overlap the video enough": short_log,
    "video.mp4 is not a video": lambda folder: (folder / "video.mp4").write_text("notes"),
    "camera.yml is missing": lambda folder: (folder / "camera.yml").unlink(),
    "aurora.tsv has no valid sample": lambda folder: replace_text(
        folder / "aurora.tsv", "OK", "Missing"
    ),
    "no sensor “Port 12”.*Port 11": lambda folder: replace_text(
        folder / "aurora.tsv", "Port 12", "Port 13"
    ),
    "does not overlap the video": lambda folder: change_manifest(
        folder, lambda facts: facts.update(clock_offset_s=500)
    ),
    "every tool outside the picture": backwards_camera,
    "calibrated at 1920×320": lambda folder: replace_text(
        folder / "camera.yml", "width: 400", "width: 1920"
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_before_any_work_is_done(recording, message):
    FAULTS[message](recording)
    with pytest.raises(InputError, match=message):
        open_recording(recording)


def test_a_calibration_at_another_resolution_is_scaled(recording):
    focal_px = open_recording(recording).rig.camera.focal_px
    replace_text(recording / "camera.yml", "width: 400", "width: 800")
    replace_text(recording / "camera.yml", "height: 320", "height: 640")
    assert open_recording(recording).rig.camera.focal_px == pytest.approx(focal_px / 2)


def test_recordings_share_a_rig_and_may_override_it(recording, tmp_path):
    own = open_recording(recording)
    (tmp_path / "rig").mkdir()
    for name in own.manifest.calibration_files:
        (recording / name).rename(tmp_path / "rig" / name)
    write_manifest(tmp_path / "rig/rig.toml", Setup(**own.manifest.seen_from_outside("")))
    facts = 'video = "video.mp4"\ntracker_log = "aurora.tsv"\nrig = "../rig/rig.toml"\n'
    (recording / "recording.toml").write_text(facts)
    times_s = np.arange(5.0)
    np.testing.assert_equal(open_recording(recording).rig.bars(times_s), own.rig.bars(times_s))
    (recording / "recording.toml").write_text(facts + 'camera = "new.yml"')
    with pytest.raises(InputError, match=r"new\.yml is missing"):
        open_recording(recording)


def test_files_are_found_as_windows_and_macos_find_them(recording):
    (recording / "Vidéos").mkdir()
    (recording / "video.mp4").rename(recording / "Vidéos" / "ope\u0301ration.MP4")
    change_manifest(recording, lambda facts: facts.update(video="vidéos\\opération.mp4"))
    assert len(open_recording(recording).video) == 150
