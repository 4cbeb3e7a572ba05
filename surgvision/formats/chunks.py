"""Per-frame data in small JSON files, so that a viewer fetches only what is near its playhead."""

import json
from pathlib import Path
from typing import Any

OVERLAYS = "overlays"
CHUNK_FRAMES = 100


class ChunkWriter:
    """File N maps the frames from 100·N to 100·N + 99 to their data. Frames come in order."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder, self._number = folder, 0
        self._frames: dict[int, Any] = {}

    def add(self, frame: int, data: Any) -> None:
        while frame // CHUNK_FRAMES > self._number:
            self.flush()
            self._number, self._frames = self._number + 1, {}
        self._frames[frame] = data

    def flush(self) -> None:
        write_compact(self._folder / f"{self._number}.json", self._frames)


def write_compact(path: Path, data: Any) -> None:
    path.write_text(json.dumps(data, separators=(",", ":"), allow_nan=False), encoding="ascii")
