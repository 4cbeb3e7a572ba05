"""Text files, however they were saved."""

from pathlib import Path

import charset_normalizer

from surgvision.errors import InputError

MAX_SMALL_FILE_BYTES = 2**20
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "cp1252"]


def read_text(path: Path, max_bytes: int = MAX_SMALL_FILE_BYTES) -> str:
    require_file(path)
    if path.stat().st_size > max_bytes:
        limit = f"{max_bytes // 2**20:,} MB"
        raise InputError(f"{path.name} is larger than {limit}, the limit for this kind of file.")
    return read_start(path, max_bytes)


def read_start(path: Path, size: int) -> str:
    with path.open("rb") as file:
        return decode(file.read(min(size, path.stat().st_size)), path.name)


def decode(content: bytes, name: str) -> str:
    text = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=0.5).best()
    if text is None:
        raise InputError(f"{name} is not a text file. Check that it is the right file.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path.name} is missing. Check the name, or add the file.")
