"""Tiny synthetic datasets: a pale tool cuts while it is low in the picture, and is idle above."""

import json

import cv2
import numpy as np
import pytest

SIZE = (160, 96)


def script(seed, count=30):
    """For each frame: its picture, the tool's box, and whether it cuts."""
    rng = np.random.default_rng(seed)
    for frame in range(count):
        cuts = (frame // 5 + seed) % 2 == 0
        x, y = int(rng.integers(10, 90)), int(rng.integers(52, 60) if cuts else rng.integers(2, 10))
        image = (rng.normal(0, 8, (*SIZE[::-1], 3)) + np.array([70, 60, 160])).astype(np.uint8)
        image[y : y + 34, x : x + 56] = 215
        yield frame, image, (x, y, x + 56, y + 34), cuts


def xml(*objects):
    tags = ("xmin", "ymin", "xmax", "ymax")
    parts = [
        f"<objects><name>{name}</name><interaction>{interaction}</interaction><bndbox>"
        + "".join(f"<{tag}>{side}</{tag}>" for tag, side in zip(tags, box, strict=True))
        + "</bndbox></objects>"
        for name, interaction, box in objects
    ]
    size = f"<size><width>{SIZE[0]}</width><height>{SIZE[1]}</height></size>"
    return f"<annotation>{size}{''.join(parts)}</annotation>"


@pytest.fixture
def write_xml():
    return lambda path, *objects: path.write_text(xml(*objects))


@pytest.fixture
def endovis(tmp_path, write_xml):
    """With no frames."""
    for seed in (1, 2, 3):
        (folder := tmp_path / f"endovis/seq_{seed}/xml").mkdir(parents=True)
        for frame, _, box, cuts in script(seed):
            tool = ("Scissors", "Cutting" if cuts else "Idle", box)
            write_xml(folder / f"frame{frame:03d}.xml", ("kidney", "Idle", (0, 50, 161, 96)), tool)
    return tmp_path / "endovis"


@pytest.fixture
def make_cholec(tmp_path):
    def make(has_boxes=True):
        root = tmp_path / "cholec"
        (root / "labels").mkdir(parents=True)
        categories = {
            "instrument": {"0": "grasper", "1": "scissors"},
            "verb": {"0": "cut", "1": "clip", "2": "null_verb"},
            "target": {"0": "cystic_duct", "1": "null_target"},
        }
        for seed in (1, 2, 3):
            (folder := root / f"videos/VID0{seed}").mkdir(parents=True)
            rows = {}
            for frame, image, (x, y, _, _), cuts in script(seed, 16):
                cv2.imwrite(str(folder / f"{frame:06d}.png"), image)
                box = np.divide((x, y, 56, 34), SIZE * 2).tolist() if has_boxes else [-1] * 4
                rows[frame] = [[0, 1, 1, *box, *((0, 0) if cuts else (2, 1)), 1, -1, -1, -1, -1, 0]]
            del rows[15]
            (root / f"labels/VID0{seed}.json").write_text(
                json.dumps({"fps": 1, "categories": categories, "annotations": rows})
            )
        return root

    return make
