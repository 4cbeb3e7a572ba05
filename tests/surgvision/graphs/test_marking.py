from dataclasses import replace

import numpy as np
import pytest

from surgvision.errors import InputError
from surgvision.formats.video import Video
from surgvision.graphs.marking import carried, checked, lasting
from surgvision.graphs.moments import Moment, Thing, labelled_moments
from surgvision.graphs.sampling import proxy_frames
from surgvision.graphs.scenes import overlaps
from surgvision.proxy import PROXY, TIMES, make_proxy
from surgvision.synthetic.interactions import VOCABULARY, Operation
from tests.samples import number_shown, write_numbered_video

ORGAN = Thing("tissue", "gallbladder", 1, (40, 40, 80, 80))
CUTTER = Thing("tool", "scissors", 1, (0, 0, 50, 50), ("cutting",), "gallbladder", "reviewed")
HOLDER = Thing("tool", "grasper", 1, (5, 5, 20, 20), ("grasping",), "gallbladder", "predicted")


@pytest.mark.parametrize(
    ("things", "message"),
    [
        ([CUTTER], "Draw a box around the tissue"),
        ([CUTTER, CUTTER, ORGAN], "same name and number"),
        ([replace(CUTTER, acts=("idle", "cutting")), ORGAN], "idle and busy"),
        ([replace(CUTTER, acts=("juggling",)), ORGAN], "no word juggling"),
        ([replace(CUTTER, box=(50, 0, 10, 9)), ORGAN], "empty"),
    ],
)
def test_a_mark_that_makes_no_sense_is_refused(things, message):
    with pytest.raises(InputError, match=message):
        checked(things, VOCABULARY, (99, 99))


def test_a_stretch_keeps_the_shown_boxes_and_reviews_only_the_chosen_tool():
    idle = replace(CUTTER, box=(9, 9, 60, 60), acts=("idle",), target=None, status="predicted")
    shown = {1: [Moment(25, 1, (idle, HOLDER))], 2: [Moment(50, 2, (HOLDER,))], 3: []}
    later = [Moment(25 * second, second, (CUTTER, ORGAN)) for second in (1, 2, 3)]
    marked, filled = lasting(Moment(0, 0, (CUTTER, ORGAN)), CUTTER.lane, shown, lambda _: later, 1)
    assert filled == later[2]
    unknown = Thing("tool", "grasper", 1, HOLDER.box)
    assert marked == Moment(25, 1, (replace(CUTTER, box=idle.box), unknown, ORGAN))


def test_a_box_is_carried_with_its_tool():
    operation = Operation(3, 6)
    scenes = [operation.scene(frame, frame / 8) for frame in range(17)]
    truth = list(labelled_moments(scenes, VOCABULARY))
    frames = ((each.frame, each.time_s, each.image((400, 300))) for each in scenes)
    found = list(carried(truth[0], frames, scenes[0].size, 1))
    assert [each.frame for each in found] == [8, 16]
    first, moved, true = (
        np.array([t.box for t in m.things]) for m in (truth[0], found[1], truth[16])
    )
    followed, left_behind = (np.diag(overlaps(each, true)).min() for each in (moved, first))
    assert followed > max(0.75, left_behind + 0.05)


def test_carrying_stops_at_a_cut():
    pictures = np.random.default_rng(0).integers(0, 255, (3, 99, 99, 3), np.uint8)
    frames = [(second, second, picture) for second, picture in enumerate(pictures)]
    assert list(carried(Moment(0, 0, (CUTTER,)), frames, (99, 99), 1)) == []


def test_seeking_in_a_proxy_gives_the_frames_asked_for(tmp_path):
    times_ms = np.cumsum([20, 70] * 40).tolist()
    make_proxy(Video(write_numbered_video(tmp_path / "a.mp4", times_ms)), tmp_path / "proxy")
    times_s = np.fromfile(tmp_path / "proxy" / TIMES)
    frames = proxy_frames(tmp_path / "proxy" / PROXY, times_s, 57, 60, (64, 48))
    assert [(index, number_shown(image[9, :, 0])) for index, _, image in frames] == [
        (index, index) for index in range(57, 61)
    ]
