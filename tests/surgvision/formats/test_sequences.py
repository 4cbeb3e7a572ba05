import gzip
import zlib
from contextlib import suppress
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from surgvision.errors import InputError
from surgvision.formats import sequence_header
from surgvision.formats.inspection import inspect
from surgvision.formats.sequence import write_sequence
from surgvision.formats.tracker_log import read_log
from surgvision.formats.video import Video
from surgvision.geometry.poses import rigid
from tests.samples import number_shown, numbered_picture

PICTURES = np.stack([numbered_picture(number) for number in range(3)])
FRAMES = "".join(
    f"Seq_Frame000{at}_ProbeToTrackerTransform = 1 0 0 {at} 0 1 0 0 0 0 1 0 0 0 0 1\n"
    f"Seq_Frame000{at}_ProbeToTrackerTransformStatus = {state}\n"
    f"Seq_Frame000{at}_ImageToProbeTransform = .2 0 0 0 0 .2 0 0 0 0 .2 0 0 0 0 1\n"
    f"Seq_Frame000{at}_Timestamp = {70 + at * at / 10}\n"
    for at, state in enumerate(["OK", "MISSING", "OK"])
)
MHA = (
    "NDims = 3\nDimSize = 128 96 3\nElementType = MET_UCHAR\n{}" + FRAMES + "ElementDataFile = {}\n"
)
NRRD = "NRRD0004\n# a: note\ntype: uint8\n{}" + FRAMES.replace(" = ", ":=") + "\n"
GREY, COLOUR = PICTURES[..., 0].tobytes(), PICTURES.tobytes()
FILES = {
    "raw.igs.mha": MHA.format("", "LOCAL").encode() + GREY,
    "windows.mha": MHA.format("", "LOCAL").replace("\n", "\r\n").encode("utf-8-sig") + GREY,
    "colour.seq.mha": MHA.format(
        "ElementNumberOfChannels = 3\nCompressedData = True\n", "LOCAL"
    ).encode()
    + zlib.compress(COLOUR),
    "detached.mhd": MHA.format("", "pixels.raw").encode(),
    "appended.nrrd": NRRD.format(
        "sizes: 3 128 96 1 3\nkinds: vector domain domain domain list\nencoding: gzip\n"
    ).encode()
    + gzip.compress(COLOUR[:50_000])
    + gzip.compress(COLOUR[50_000:]),
}


@pytest.mark.parametrize("name", FILES)
def test_a_sequence_is_both_a_log_and_a_video(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    (tmp_path / "pixels.raw").write_bytes(GREY)
    (probe,) = read_log(tmp_path / name).sensors
    assert (probe.valid.tolist(), probe.positions_mm[2, 0]) == ([True, False, True], 2)
    frames = list(Video(tmp_path / name).frames())
    assert [number_shown(frame.pixels(frame.size)[9, :, 0]) for frame in frames] == [0, 1, 2]
    assert [frame.time_s for frame in frames] == pytest.approx(probe.times_s) == [0, 0.1, 0.4]


@pytest.mark.parametrize("name", ["raw.igs.mha", "appended.nrrd"])
@given(size=st.integers(90, 400), cut=st.integers(0, 1200))
def test_blocks_may_end_anywhere_and_a_cut_file_is_read_or_refused(
    tmp_path_factory, name, size, cut
):
    path = tmp_path_factory.mktemp("sequence") / name
    with mock.patch.object(sequence_header, "_BLOCK_BYTES", size):
        path.write_bytes(FILES[name])
        assert len(list(Video(path).frames())) == read_log(path).sensors[0].valid.size == 3
        path.write_bytes(FILES[name][:cut])
        with suppress(InputError):
            assert read_log(path).sensors[0].valid[0]


def test_a_header_cannot_name_a_file_elsewhere(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "pixels.raw").write_bytes(GREY)
    (tmp_path / "inner/a.mhd").write_text(MHA.format("", "../pixels.raw"))
    with pytest.raises(InputError, match="does not lie beside it"):
        Video(tmp_path / "inner/a.mhd")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0 0 1 0 0 0 0 1", "0 0 1", "in frame 0, ProbeToTrackerTransform is not 16 numbers"),
        ("70.4", "soon", "in frame 2, Timestamp is not a number"),
        ("0001_Timestamp =", "0001_Timestamp", "not of the form"),
        ("70.4", "69", "goes backwards at frame 2"),
        ("0001_Timestamp", "0001_Other", "frame 1 has no Timestamp"),
    ],
)
def test_a_broken_sequence_is_refused_with_the_place(tmp_path, old, new, cause):
    (tmp_path / "a.mha").write_text(MHA.format("", "LOCAL").replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_log(tmp_path / "a.mha")


def test_written_poses_read_back_with_their_gaps(tmp_path):
    poses = rigid(Rotation.random(6, rng=0).as_matrix(), np.arange(18.0).reshape(6, 3))
    poses[2] = np.nan
    times_s = np.arange(6) / 25
    write_sequence(
        tmp_path / "a.igs.mha", ["HookToTracker"], zip(times_s, poses[:, None], strict=True), 6
    )
    hook = read_log(tmp_path / "a.igs.mha").sensor("hook")
    np.testing.assert_allclose(hook.poses_at(times_s), poses, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "samples", "duration_s", "more"),
    [
        ("plus-tracker", 801, 20.706, {}),
        ("plus-video-and-tracker", 201, 17.417, {"frames": 201, "width": 820, "height": 616}),
    ],
)
def test_real_sequences_give_their_known_readings(real_data, name, samples, duration_s, more):
    path = real_data / f"trackers/{name}.igs.mha"
    shown = inspect(path)
    assert [sensor["valid"] for sensor in shown["sensors"]] == [samples] * 3
    assert (more | {"duration_s": duration_s}).items() <= shown.items()
    if more:
        assert sum(frame.pixels((82, 61)).any() for frame in Video(path).frames()) == 201
    else:
        first_mm = shown["sensors"][0]["first_position_mm"]
        assert first_mm == pytest.approx([194.556, -32.482, 5.693], abs=1e-3)
