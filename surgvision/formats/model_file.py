"""A model as one file: a zip of its card and its weights. Neither can hold code."""

import shutil
import zipfile
from pathlib import Path

from surgvision.errors import InputError
from surgvision.output import CARD, WEIGHTS, read_report

_LARGEST_BYTES = {CARD: 2**24, WEIGHTS: 2**32}
MAX_MODEL_BYTES = sum(_LARGEST_BYTES.values())


def pack_model(folder: Path, path: Path) -> None:
    read_report(folder, CARD)
    with zipfile.ZipFile(path, "w") as archive:
        for name in _LARGEST_BYTES:
            archive.write(folder / name, name)


def unpack_model(path: Path, folder: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        for name, largest in _LARGEST_BYTES.items():
            if name not in archive.namelist():
                raise InputError(f"It has no {name}.")
            if archive.getinfo(name).file_size > largest:
                raise InputError(f"Its {name} is larger than {largest // 2**20:,} MB.")
            with archive.open(name) as source, (folder / name).open("wb") as target:
                shutil.copyfileobj(source, target)
