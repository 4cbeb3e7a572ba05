"""A trained segmenter on disk: weights, the exported network, and its card."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from surgvision.arrays import Size
from surgvision.errors import InputError
from surgvision.formats.frames import size_with_area
from surgvision.output import CARD, WEIGHTS, read_report, sha256

EXPORTED = "network.onnx"
_FILES = (CARD, WEIGHTS, EXPORTED)
INPUT_AREA = 384 * 320
SYNTHETIC_MODEL_REFUSAL = (
    "This model has seen only synthetic pictures, so it would mislead on real ones. "
    "Label a real recording and train a model on that."
)


def input_size(frame_size: Size, area: int = INPUT_AREA) -> Size:
    return size_with_area(frame_size, area, multiple=32)


@dataclass(frozen=True)
class Model:
    folder: Path
    card: dict[str, Any]

    def lineage(self) -> dict[str, Any]:
        """What an output says of the model that made it."""
        seen = {"cases": self.card["cases"], "videos": self.card.get("videos", [])}
        return {"sha256": sha256(self.folder / WEIGHTS), **seen}

    def copy_to(self, folder: Path) -> None:
        folder.mkdir()
        for name in _FILES:
            shutil.copyfile(self.folder / name, folder / name)

    def require_fit_for(self, *, synthetic: bool) -> None:
        if self.card["synthetic"] and not synthetic:
            raise InputError(SYNTHETIC_MODEL_REFUSAL)


def open_model(folder: Path) -> Model:
    if absent := [name for name in _FILES if not (folder / name).is_file()]:
        raise InputError(
            f"{folder} is not a model: it has no {absent[0]}. Give a folder that `train` wrote."
        )
    return Model(folder, read_report(folder, CARD))
