"""A recording's files on disk. They arrive in resumable pieces, and none is ever overwritten."""

import fcntl
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from surgvision.errors import InputError
from surgvision.formats.archive import confined, unpack
from surgvision.formats.manifest import MANIFEST, REFERENCE, Manifest, read_manifest, write_manifest

MAX_FILE_BYTES = 10**12


@dataclass(frozen=True)
class Upload:
    """A file on the user's disk. The same three facts mean the same file, which can be resumed."""

    path: str
    size: int
    modified_ms: int


class WrongOffset(Exception):
    pass


class RecordingFiles:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.folder = root / "files"
        self.proxies = root / "proxies"
        self.reference = self.folder / REFERENCE

    def names(self) -> list[str]:
        """Every file but the reference masks."""
        paths = [
            path
            for top in self.folder.glob("*")
            if top != self.reference
            for path in (top, *top.rglob("*"))
        ]
        return sorted(path.relative_to(self.folder).as_posix() for path in paths if path.is_file())

    def unfinished(self) -> Iterator[tuple[str, int]]:
        """The name of each upload that stopped part way, and the bytes received."""
        for part in self._root.glob("incoming/*"):
            yield part.name.partition("-")[2], part.stat().st_size

    def received(self, upload: Upload) -> int:
        part, whole = self._part(upload), self.folder / confined(upload.path)
        if part.exists():
            return part.stat().st_size
        stat = whole.stat() if whole.is_file() else None
        is_whole = stat and (stat.st_size, stat.st_mtime_ns) == (
            upload.size,
            upload.modified_ms * 10**6,
        )
        return upload.size if is_whole else 0

    def append(self, upload: Upload, offset: int, piece: IO[bytes]) -> int:
        """Returns the bytes received so far. The last piece puts the file in place."""
        part = self._part(upload)
        part.parent.mkdir(parents=True, exist_ok=True)
        if upload.size - offset > shutil.disk_usage(part.parent).free:
            raise InputError(f"The server has no room for {upload.path}. Free some disk space.")
        if offset and not part.exists():
            raise WrongOffset
        with part.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # a retry may overtake the request that it replaces
            if file.seek(0, os.SEEK_END) != offset:
                raise WrongOffset
            shutil.copyfileobj(piece, file, 2**20)
            file.flush()
            os.fsync(file.fileno())
            if (received := file.tell()) == upload.size:
                os.utime(part, ns=(upload.modified_ms * 10**6,) * 2)
                self._put(part, upload.path)
        return received

    def unpack_archives(self) -> None:
        for archive in [self.folder / name for name in self.names() if is_archive(name)]:
            with tempfile.TemporaryDirectory(dir=self._root) as scratch:
                try:
                    unpack(archive, Path(scratch))
                except InputError:
                    self._set_aside(
                        archive
                    )  # so that it does not fail the check of what replaces it
                    raise
                for path in [path for path in Path(scratch).rglob("*") if path.is_file()]:
                    self._put(path, path.relative_to(scratch).as_posix())
            archive.unlink()

    def has_manifest(self) -> bool:
        return (self.folder / MANIFEST).is_file()

    def require_manifest(self) -> Manifest:
        """A lone file is taken for a video. A manifest may name nothing outside the folder."""
        if not self.has_manifest() and len(names := self.names()) == 1:
            self.save_manifest(Manifest(video=names[0]))
        if not self.has_manifest():
            raise InputError(f"There is no {MANIFEST}. Describe the files and tools in the form.")
        return read_manifest(self.folder / MANIFEST, allow=confined)

    def save_manifest(self, manifest: Manifest) -> None:
        write_manifest(self._root / MANIFEST, manifest)
        self._put(self._root / MANIFEST, MANIFEST)

    def proxy_folder(self, manifest: Manifest) -> Path:
        """Named after the files, so that a new calibration does not convert the video again."""
        facts: list[object] = [manifest.frame_rate_hz] if manifest.frame_rate_hz else []
        for name in manifest.video_parts:
            stat = (self.folder / name).stat()
            facts += [name, stat.st_size, stat.st_mtime_ns]
        return self.proxies / _digest(*facts)

    def _put(self, source: Path, name: str) -> None:
        target = self.folder / confined(name)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise InputError(
                f"“{name}” needs a folder where there is a file of the same name."
            ) from None
        if target.exists():
            self._set_aside(target)
        source.replace(target)

    def _set_aside(self, path: Path) -> None:
        kept = self._root / "replaced" / f"{time.time_ns()}-{path.name}"
        kept.parent.mkdir(exist_ok=True)
        path.replace(kept)

    def _part(self, upload: Upload) -> Path:
        key = _digest(upload.path, upload.size, upload.modified_ms)
        return self._root / "incoming" / f"{key}-{confined(upload.path).name}"


def is_archive(name: str) -> bool:
    return "/" not in name and name.lower().endswith(".zip")


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
