import json
import shutil

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import integers, sampled_from
from pycocotools.coco import COCO

from surgvision.errors import InputError
from surgvision.formats.annotations import LabelMask, read_annotations, write_annotations
from surgvision.formats.images import write_mask
from surgvision.formats.inspection import inspect

LABELS = ["pince à <griffes>", '針 "1"']
MASKS = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=24), elements=integers(0, 2))


def named_pixels(annotations, size, index=0):
    mask = annotations.mask(annotations.images[index], size)
    return np.array(["", *annotations.labels])[mask]


@given(mask=MASKS, format=sampled_from(["coco", "via", "cvat", "png"]))
def test_any_mask_survives_the_round_trip_pixel_for_pixel(tmp_path_factory, mask, format):
    path = tmp_path_factory.mktemp("round") / "out"
    write_annotations(path, format, [LabelMask("é 1.png", mask)], LABELS)
    found = read_annotations(path)
    assert [image.stem for image in found.images] == ["é 1"]
    assert (named_pixels(found, mask.shape[::-1]) == np.array(["", *LABELS])[mask]).all()


@pytest.mark.parametrize("format", ["coco", "via", "cvat", "png"])
def test_boxes_are_written_around_each_tool(tmp_path, format):
    mask = np.zeros((20, 30), np.uint8)
    mask[4, 5] = mask[9, 17] = 2
    write_annotations(tmp_path / "out", format, [LabelMask("0.png", mask)], LABELS, boxes=True)
    found = named_pixels(read_annotations(tmp_path / "out"), (30, 20)) == LABELS[1]
    assert found[4:10, 5:18].all() and found.sum() == 6 * 13


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_reads_the_same_masks_and_boxes(tmp_path):
    mask = np.random.default_rng(0).integers(0, 3, (9, 12), np.uint8).repeat(40, 0).repeat(7, 1)
    write_annotations(tmp_path / "coco.json", "coco", [LabelMask("0.png", mask)], LABELS)
    outside = COCO(tmp_path / "coco.json")
    assert [each["name"] for each in outside.cats.values()] == LABELS
    assert len(outside.anns) == 2
    for entry in outside.anns.values():
        ys, xs = np.nonzero(mask == entry["category_id"])
        assert (outside.annToMask(entry) == (mask == entry["category_id"])).all()
        assert entry["bbox"] == [xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]


@pytest.mark.parametrize(
    ("names", "images", "regions"),
    [
        (["via1-shapes.json", "via1-shapes.csv"], 3, 12),
        (["via2-export.json", "via2-export.csv", "via2-export-coco.json"], 6, 18),
    ],
)
def test_each_form_of_a_real_via_project_gives_the_same_masks(real_data, names, images, regions):
    first, *others = [read_annotations(real_data / "via" / name) for name in names]
    for found in (first, *others):
        assert (len(found.images), len(list(found.regions()))) == (images, regions)
        for index, image in enumerate(found.images):
            size = image.size or (640, 1030)
            assert (named_pixels(found, size, index) == named_pixels(first, size, index)).all()


def test_a_via_project_fills_polylines_and_turns_ellipses(tmp_path):
    polyline = {"name": "polyline", "all_points_x": [0, 10, 10, 0], "all_points_y": [0, 0, 5, 5]}
    ellipse = {"name": "ellipse", "cx": 50, "cy": 50, "rx": 30, "ry": 5, "theta": np.pi / 4}
    regions = [
        {"shape_attributes": polyline, "region_attributes": {"note": "x", "Tool": {"hook": True}}},
        {"shape_attributes": ellipse, "region_attributes": {}},
    ]
    project = {"_via_img_metadata": {"a": {"filename": "C:\\op\\f_012.jpg", "regions": regions}}}
    (tmp_path / "via.json").write_text(json.dumps(project), encoding="utf-16")
    found = read_annotations(tmp_path / "via.json")
    pixels = named_pixels(found, (100, 100))
    assert (pixels == "hook").sum() == 50
    assert (pixels == "tool").sum() == pytest.approx(np.pi * 150, rel=0.03)
    assert (pixels[65, 65], pixels[35, 65]) == ("tool", "")
    assert list(found.matching(["000011", "000012"])) == ["000012"]


def test_cvat_tracks_in_a_zip_give_a_mask_for_each_frame_in_view(tmp_path):
    (tmp_path / "task").mkdir()
    (tmp_path / "task/annotations.xml").write_text("""<annotations>
      <meta><task><original_size><width>40</width><height>30</height></original_size></task></meta>
      <track id="0" label="hook">
        <box frame="3" outside="0" xtl="10" ytl="13" xbr="30" ybr="17" rotation="90"/>
        <box frame="4" outside="1" xtl="10" ytl="13" xbr="30" ybr="17"/>
      </track></annotations>""")
    archive = shutil.make_archive(tmp_path / "task", "zip", tmp_path / "task")
    found = read_annotations(tmp_path / archive)
    (stem, image), *others = found.matching(["000003", "000004"]).items()
    assert (stem, others, found.has_outlines) == ("000003", [], False)
    assert found.mask(image, (40, 30))[5:25, 18:22].sum() == found.mask(image, (40, 30)).sum() == 80
    with pytest.raises(InputError, match="drawn at 40×30, but the picture is 80×60"):
        found.mask(image, (80, 60))


def test_a_folder_for_each_instrument_becomes_one_mask(tmp_path):
    for folder, column in [("ground_truth/Hook_labels", 0), ("ground_truth/Probe_labels", 2)]:
        (tmp_path / folder).mkdir(parents=True)
        write_mask(tmp_path / folder / "frame000.png", np.eye(1, 3, column, np.uint8) * 30)
    (tmp_path / "left_frames").mkdir()
    write_mask(tmp_path / "left_frames/frame000.png", np.ones((1, 3), np.uint8))
    assert named_pixels(read_annotations(tmp_path), (3, 1)).tolist() == [["Hook", "", "Probe"]]


@pytest.mark.parametrize("mode", ["L", "P", "RGB"])
def test_indices_are_kept_however_the_png_stores_them(tmp_path, mode):
    PIL.Image.fromarray(np.uint8([[0, 1, 2]])).convert(mode).save(tmp_path / "0.png")
    found = read_annotations(tmp_path)
    assert found.mask(found.images[0], (3, 1)).tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": {"filename": "a.png"}}', "a: 'regions' is missing"),
        ('{"images": [], "annotations": [{"image_id": 7}]}', "annotation 1: no image has the id 7"),
        ('{"images": [', "line 1, column 13"),
        ('{"a":' * 100_000, "nests too deeply"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "entities"),
        ("frame,x\n1,2", "not VIA's JSON or CSV"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(tmp_path, text, cause):
    (tmp_path / "marks.json").write_text(text)
    with pytest.raises(InputError, match=rf"marks\.json.*{cause}"):
        read_annotations(tmp_path / "marks.json")


def test_a_folder_of_frames_is_not_taken_for_masks(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    PIL.Image.fromarray(noise).save(tmp_path / "0.png")
    with pytest.raises(InputError, match=r"0\.png is a picture, not a mask"):
        read_annotations(tmp_path)
    assert {"kind": "video", "frames": 1, "width": 64}.items() <= inspect(tmp_path).items()
