"""Zip archives, in and out."""

import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from surgvision.errors import InputError
from surgvision.formats.manifest import MANIFEST

MAX_FILES, MAX_DEPTH, MAX_NAME_BYTES = 1_000_000, 8, 200


def confined(name: str) -> PurePosixPath:
    """A file's name within a folder, refused if it could lead anywhere else."""
    path = PurePosixPath(name.replace("\\", "/"))
    if (
        path.is_absolute()
        or ".." in path.parts
        or not path.parts
        or any(char < " " for char in name)
    ):
        raise InputError(f"“{name[:200]}” does not name a file inside the recording's folder.")
    if (
        len(path.parts) > MAX_DEPTH
        or max(len(part.encode()) for part in path.parts) > MAX_NAME_BYTES
    ):
        raise InputError(
            f"“{name[:200]}” is over {MAX_DEPTH} folders deep, or has a part "
            f"over {MAX_NAME_BYTES} bytes long."
        )
    return path


def unpack(archive: Path, folder: Path) -> None:
    """Unpacks one recording, without whatever folders it was wrapped in."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = _members(opened, archive.name)
            if (
                sum(member.file_size for member in members.values())
                > shutil.disk_usage(folder).free
            ):
                raise InputError(f"{archive.name} unpacks to more than the free space on the disk.")
            for path, member in members.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                with opened.open(member) as source, (folder / path).open("wb") as target:
                    shutil.copyfileobj(source, target, 2**20)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        FileExistsError,
        IsADirectoryError,
    ):
        raise InputError(
            f"{archive.name} cannot be unpacked: it is damaged, encrypted or not a zip file. "
            "Zip the folder again, or upload the folder itself."
        ) from None


def _members(archive: zipfile.ZipFile, name: str) -> dict[PurePosixPath, zipfile.ZipInfo]:
    if len(archive.infolist()) > MAX_FILES:
        raise InputError(f"{name} holds more than {MAX_FILES:,} files.")
    members = {
        confined(_name(member)): member for member in archive.infolist() if not member.is_dir()
    }
    members = {path: member for path, member in members.items() if not path.name.startswith(".")}
    manifests = [path for path in members if path.name == MANIFEST]
    if len(manifests) > 1:
        raise InputError(f"{name} holds {len(manifests)} recordings. Upload them one at a time.")
    root = min(
        (path.parent for path in manifests or members),
        key=lambda path: len(path.parts),
        default=PurePosixPath(),
    )
    if not manifests and not all(path.is_relative_to(root) for path in members):
        root = PurePosixPath()
    return {
        path.relative_to(root): member
        for path, member in members.items()
        if path.is_relative_to(root)
    }


def _name(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without setting the flag that says so."""
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def stream_zip(files: Iterable[tuple[str, Path]]) -> Iterator[bytes]:
    """A zip of (name, path) pairs, a file at a time."""
    written = _Pieces()
    with zipfile.ZipFile(written, "w") as archive:
        for name, path in files:
            archive.write(path, name)
            yield written.take()
    yield written.take()


class _Pieces:
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes, /) -> int:
        self._pieces.append(data)
        return len(data)

    def take(self) -> bytes:
        taken, self._pieces = b"".join(self._pieces), []
        return taken

    def flush(self) -> None: ...

    def close(self) -> None: ...
