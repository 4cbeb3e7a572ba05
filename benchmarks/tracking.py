"""Accuracy, speed and memory of label, train and track, each run as a whole process.

usage: python -m benchmarks.tracking DATA TOOLS WORK [labels] [lag] [tracking] [speed]

DATA holds recordings/. TOOLS holds the independent score_tracking.py and stock_baseline.py, whose
packages come with `pip install ".[dev,crf]"`. Outputs go to WORK, where later parts find them.
"""

import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.measure import Figures, main, repeat_video, script, show, surgweb

RECORDINGS = ("exvivo-1", "exvivo-2", "exvivo-3", "invivo-1", "invivo-2")


@dataclass(frozen=True)
class Bench:
    data: Path
    tools: Path
    work: Path

    def labels(self) -> None:
        for name in RECORDINGS:
            out = self.work / f"labels-{name}"
            cost = surgweb("label", self._without_truth(name), out=out)
            found = json.loads((out / "report.json").read_text())["clock_offset_s"]
            true = json.loads((self._folder(name) / "truth/facts.json").read_text())
            clock = {"clock_error_s": round(found - true["clock_offset_s"], 3)}
            show(f"label {name}", self._score(name, out) | clock | cost)

    def lag(self) -> None:
        """How far the picture's motion trails the reference masks'. It uses no surgweb code."""
        for name in RECORDINGS[:3]:
            with av.open(str(self._folder(name) / "video.avi")) as video:
                seen = _motion(frame.to_ndarray(format="rgb24") for frame in video.decode(video=0))
            paths = sorted(self._folder(name).glob("truth/*.png"))
            marked = _motion(
                np.minimum(np.asarray(cv2.imread(str(path))), 1) * 255 for path in paths
            )
            fits = {
                lag: np.corrcoef(seen[8:-8], np.roll(marked, lag)[8:-8])[0, 1]
                for lag in range(-7, 8)
            }
            show(f"lag {name}", {"picture_behind_masks_s": max(fits, key=fits.__getitem__) / 25})

    def tracking(self) -> None:
        labels = [self.work / f"labels-{name}" for name in RECORDINGS[:2]]
        show("train", surgweb("train", *labels, "--minutes", 10, out=self.work / "model"))
        for flag in ("--no-tracker", "--tracker"):
            out = self.work / f"tracks{flag}"
            cost = self._track(self._without_truth("exvivo-3"), out, "--masks", flag)
            show(f"track exvivo-3 {flag}", self._score("exvivo-3", out) | cost)

    def speed(self) -> None:
        source = self._folder("exvivo-3")
        baseline = script(self.tools / "stock_baseline.py", source)
        show("baseline", baseline)
        for repeats, size in ((1, (720, 576)), (12, (720, 576)), (4, (1920, 1080))):
            video = repeat_video(
                source / "video.avi", self.work / f"{15 * repeats}s-{size[1]}p.mp4", repeats, size
            )
            for flags in ((), ("--masks",)):
                cost = self._track(video, self.work / "tracks-speed", *flags)
                rate = 375 * repeats / cost["seconds"]
                ratio = round(rate / baseline["linknet34_onnx_320x256"], 1)
                show(
                    " ".join(("track", video.name, *flags)),
                    cost | {"frames_per_s": round(rate), "times_linknet": ratio},
                )

    def _track(self, source: Path, out: Path, *flags: str) -> Figures:
        return surgweb("track", source, "--model", self.work / "model", *flags, out=out)

    def _score(self, name: str, out: Path) -> Figures:
        return script(self.tools / "score_tracking.py", self._folder(name), out)

    def _folder(self, name: str) -> Path:
        return self.data / "recordings" / name

    def _without_truth(self, name: str) -> Path:
        (copy := self.work / name).mkdir(parents=True, exist_ok=True)
        for path in filter(Path.is_file, self._folder(name).iterdir()):
            shutil.copyfile(path, copy / path.name)
        return copy


def _motion(images: Iterable[np.ndarray]) -> np.ndarray:
    """Kept small, since a child's peak memory starts from this process's."""
    small = np.array(
        [cv2.resize(each, (180, 144), interpolation=cv2.INTER_AREA) for each in images], np.int16
    )
    return np.abs(small[2:] - small[:-2]).mean(axis=(1, 2, 3))


if __name__ == "__main__":
    main(Bench, __doc__, ["labels", "lag", "tracking", "speed"])
