import av
import numpy as np
import PIL.Image
import pytest

from surgvision.errors import InputError
from surgvision.formats.video import Video
from surgvision.preview import PROXY, TIMES, make_proxy
from tests.samples import number_shown, write_numbered_video

STEADY_MS = list(range(0, 1600, 40))
UNEVEN_MS = (5000 + np.cumsum([17, 33, 90, 41] * 10)).tolist()


@pytest.mark.parametrize(
    ("name", "codec", "times_ms"),
    [
        ("reordered.avi", "libx264", STEADY_MS),
        ("uneven and late.mkv", "libx264", UNEVEN_MS),
        ("uneven.mp4", "libx264", UNEVEN_MS),
        ("a.ts", "mpeg2video", STEADY_MS),
        ("a.avi", "mpeg4", STEADY_MS),
        ("vidéo 手術.mov", "mjpeg", STEADY_MS),
        ("bare.h264", "libx264", STEADY_MS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_video_and_its_proxy_give_every_frame_in_order_at_its_time(
    tmp_path, name, codec, times_ms
):
    source = Video(write_numbered_video(tmp_path / name, times_ms, codec))
    make_proxy(source, tmp_path / "proxy")
    times_s = pytest.approx((np.array(times_ms) - times_ms[0]) / 1000, abs=1e-3)
    for video in (source, Video(tmp_path / "proxy" / PROXY)):
        shown = [number_shown(frame.pixels(frame.size)[9, :, 0]) for frame in video.frames()]
        assert shown == list(range(40)) == list(range(len(video)))
        assert [frame.time_s for frame in video.frames()] == times_s
    assert np.fromfile(tmp_path / "proxy" / TIMES) == times_s


def test_pixels_are_those_displayed(tmp_path):
    video = Video(write_numbered_video(tmp_path / "a.mp4", STEADY_MS, rotation=90, aspect=2))
    assert video.size == (96, 256)
    upwards = [number_shown(frame.pixels(video.size)[::-1, 9, 0]) for frame in video.frames()]
    assert upwards == list(range(40))


def test_a_truncated_video_gives_the_frames_that_it_has(tmp_path):
    path = write_numbered_video(tmp_path / "a.avi", STEADY_MS, "mjpeg")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert 10 < len(list(Video(path).frames())) < 40


def test_the_proxy_carries_no_metadata(tmp_path):
    with (
        av.open(str(write_numbered_video(tmp_path / "a.mp4", STEADY_MS))) as plain,
        av.open(str(tmp_path / "named.mp4"), "w") as named,
    ):
        named.metadata["title"] = "a patient's name"
        stream = named.add_stream_from_template(plain.streams.video[0])
        for packet in filter(lambda packet: packet.size, plain.demux()):
            packet.stream = stream
            named.mux(packet)
    assert b"patient" in (tmp_path / "named.mp4").read_bytes()
    make_proxy(Video(tmp_path / "named.mp4"), tmp_path / "proxy")
    assert b"patient" not in (tmp_path / "proxy" / PROXY).read_bytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.mp4", ""),
        ("notes.txt", "Notes on the operation.\n" * 500),
        ("notes.avi", "Notes on the operation.\n" * 500),
        ("list.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n"),
        ("still.png", None),
    ],
    ids=range(6),
)
def test_other_files_are_not_videos(tmp_path, name, content):
    write_numbered_video(tmp_path / "other.ts", STEADY_MS)
    if content is None:
        PIL.Image.new("RGB", (64, 64)).save(tmp_path / name)
    else:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name} is not a video"):
        Video(tmp_path / name)
