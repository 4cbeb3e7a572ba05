import csv
import io
import socket
import threading
import time

import av
import pytest

from surgvision.errors import InputError
from surgvision.formats.video import Video
from surgvision.options import TrackOptions
from surgvision.output import read_report
from surgvision.tracking.live import LiveTracker
from surgvision.tracking.stream import track_stream
from surgvision.tracking.track import track
from tests.samples import SCENE


@pytest.fixture
def address(synthetic):
    """A server on this machine that sends the video once, as MPEG-TS, at three times its speed."""
    packed = io.BytesIO()
    with av.open(synthetic / "video.mp4") as source, av.open(packed, "w", "mpegts") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                target.mux(packet)

    def send():
        with server.accept()[0] as client:
            data = packed.getvalue()
            for start in range(0, len(data), piece := len(data) // 100):
                if client.send(data[start : start + piece]):
                    time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=send, daemon=True).start()
        yield f"tcp://127.0.0.1:{server.getsockname()[1]}"


def test_a_frame_at_a_time_gives_the_poses_of_the_batch(model, synthetic, tmp_path):
    track(synthetic, model, tmp_path / "out", TrackOptions(tracker=False))
    with (tmp_path / "out/tracks.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    live = LiveTracker(model, SCENE.size, synthetic=True)
    frames = Video(synthetic / "video.mp4").frames()
    poses = [pose for each in frames for pose in live.poses(each.pixels(each.size), each.time_s)]
    for pose, row in zip(poses, rows, strict=True):
        assert pose.tool == row["tool"]
        assert (pose.tip_x, pose.tip_y) == pytest.approx(
            (float(row["tip_x"]), float(row["tip_y"])), abs=1.5
        )
    assert poses[0].mask().sum() == pytest.approx(int(rows[0]["area_px"]), rel=0.01)
    with pytest.raises(InputError, match=r"RGB bytes of the shape \(320, 400, 3\)"):
        live.poses(poses[0].mask())
    with pytest.raises(InputError, match="only synthetic"):
        LiveTracker(model, SCENE.size)


def test_a_stream_is_tracked_to_its_end_and_its_token_is_kept_out_of_the_report(
    unrestricted, address, tmp_path
):
    seen = []
    track_stream(f"{address}?token=secret", unrestricted, tmp_path / "out", on_frame=seen.append)
    report = read_report(tmp_path / "out")
    assert report["frames"] == len(seen) == 150 - report["frames_skipped"]
    assert seen[-1].frame.time_s == pytest.approx(149 / 25)
    assert [tool["name"] for tool in report["tools"]] == ["track1", "track2"]
    assert report["source"] == address


def test_a_stream_that_does_not_answer_leaves_nothing(unrestricted, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"sent no picture\. Connection refused"):
            track_stream(f"tcp://127.0.0.1:{deaf.getsockname()[1]}", unrestricted, tmp_path / "out")
    assert not (tmp_path / "out").exists()
