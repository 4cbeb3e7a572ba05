import json
import shutil
from dataclasses import replace

import pytest

from surgvision.segmentation.model import open_model
from surgvision.synthetic.recording import make_recording
from tests.samples import SCENE


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unseen") / "recording"
    make_recording(folder, replace(SCENE, seed=1, clock_offset_s=3.1))
    return folder


@pytest.fixture
def unrestricted(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "model")
    (copy / "card.json").write_text(json.dumps(open_model(model).card | {"synthetic": False}))
    return copy
