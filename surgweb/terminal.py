"""Progress as a bar on standard error."""

import sys
from typing import Self

from tqdm import tqdm

from surgvision.progress import Progress


class TerminalProgress(Progress):
    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, stage: str, fraction: float) -> None:
        if self._bar is None:
            self._bar = tqdm(
                desc=stage,
                total=1000,
                miniters=1,
                smoothing=0,
                mininterval=0.1 if sys.stderr.isatty() else 5,
                bar_format="{desc:28} {percentage:3.0f}% {bar} {elapsed}, {remaining} left",
            )
        self._bar.set_description_str(stage, refresh=False)
        self._bar.update(max(0, int(1000 * fraction) - self._bar.n))

    def log(self, message: str) -> None:
        tqdm.write(message, file=sys.stderr)
