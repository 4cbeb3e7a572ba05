"""Text files, however they were saved."""

import unicodedata
from pathlib import Path
from typing import IO

import charset_normalizer

from surgvision.errors import InputError

MAX_SMALL_FILE_BYTES = 2**20
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
_SAMPLE_BYTES = 2**16


def read_text(path: Path, max_bytes: int = MAX_SMALL_FILE_BYTES) -> str:
    require_file(path, max_bytes)
    return decode(path.read_bytes(), path.name)


def decode(content: bytes, name: str) -> str:
    return str(_match(content, name)).replace("\r\n", "\n").replace("\r", "\n")


def open_text(path: Path) -> IO[str]:
    """For a file that may be too large to hold."""
    require_file(path)
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES).rstrip(bytes(range(128, 256)))  # no half a character
    encoding = _match(sample, path.name).encoding.replace("utf_8", "utf_8_sig")
    return path.open(encoding=encoding, errors="replace")


def read_start(path: Path, characters: int = _SAMPLE_BYTES) -> str:
    with open_text(path) as file:
        return file.read(characters)


def plain(name: str) -> str:
    """For comparing names that people type."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def require_file(path: Path, max_bytes: int | None = None) -> None:
    if not path.is_file():
        raise InputError(f"{path.name} is missing. Check the name, or add the file.")
    if max_bytes and path.stat().st_size > max_bytes:
        limit = f"{max_bytes // 2**20:,} MB"
        raise InputError(f"{path.name} is larger than {limit}, the limit for this kind of file.")


def _match(content: bytes, name: str) -> charset_normalizer.CharsetMatch:
    matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=0.9)
    if not matches:
        raise InputError(f"{name} is not a text file. Check that it is the right file.")
    return min(matches, key=lambda match: match.encoding != "utf_8")
