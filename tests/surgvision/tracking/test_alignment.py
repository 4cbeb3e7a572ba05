from dataclasses import replace

import numpy as np
import pytest

from surgvision.errors import InputError
from surgvision.formats.frames import resize
from surgvision.formats.images import read_mask
from surgvision.geometry.clock import THUMBNAIL
from surgvision.recording import open_recording
from surgvision.synthetic.recording import make_recording
from surgvision.tracking.alignment import Glimpse, refine, rough_alignment
from tests.samples import SCENE


def align(folder, log_from=None, **changes):
    """From the video's colours, and then from perfect masks."""
    scene = replace(SCENE, size=(240, 192), **changes)
    make_recording(folder / "a", scene)
    if log_from:
        make_recording(folder / "b", replace(scene, **log_from))
        (folder / "b/aurora.tsv").replace(folder / "a/aurora.tsv")
    recording = open_recording(folder / "a")
    glimpses = [
        Glimpse(
            frame.time_s,
            frame.pixels(frame.size),
            255 * read_mask(folder / f"a/truth/{frame.stem}.png").clip(0, 1),
        )
        for frame in recording.video.frames()
    ]
    thumbnails = np.stack([resize(glimpse.image, THUMBNAIL) for glimpse in glimpses])
    rough = rough_alignment(
        recording, np.array([glimpse.time_s for glimpse in glimpses]), thumbnails
    )
    return refine(rough, glimpses)[1]


@pytest.mark.parametrize(
    "changes",
    [
        {"clock_offset_s": 0.06, "seed": 1},
        {"clock_offset_s": 30.31, "seed": 2},
        {"clock_offset_s": -2.5, "seed": 3},
        {"clock_offset_s": 4.2, "seed": 4, "angle_error_deg": 16, "tip_error_mm": 4},
    ],
    ids=str,
)
def test_the_clock_offset_and_the_steady_error_are_found(tmp_path, changes):
    facts = align(tmp_path, **changes)
    assert facts["clock_offset_source"] == "found"
    assert facts["clock_offset_s"] == pytest.approx(changes["clock_offset_s"], abs=0.04)
    for miss in facts["tracker_error"].values():
        assert miss["corrected"]["angle_deg"] < 1.5 < 4 < miss["logged"]["angle_deg"]
        assert miss["corrected"]["tip_px"] < 2


def test_still_tools_leave_the_offset_uncertain(tmp_path):
    assert align(tmp_path, motion=0)["clock_offset_source"] == "uncertain"


@pytest.mark.parametrize("seed", [5, 6, 7])
def test_the_log_of_another_recording_is_refused(tmp_path, seed):
    with pytest.raises(InputError, match="does not overlap the video"):
        align(tmp_path, log_from={"seed": seed})
