"""Accuracy, speed and memory of label, train and track, each run as a whole process.

usage: python benchmarks/tracking.py DATA TOOLS WORK [labels] [tracking] [speed]

DATA holds recordings/. TOOLS holds the independent score_tracking.py and stock_baseline.py, whose
packages come with `pip install ".[benchmarks]"`. Outputs go to WORK, where later parts find them.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av

RECORDINGS = ("exvivo-1", "exvivo-2", "exvivo-3", "invivo-1", "invivo-2")
Figures = dict[str, Any]


@dataclass(frozen=True)
class Bench:
    recordings: Path
    tools: Path
    work: Path

    def labels(self) -> None:
        for name in RECORDINGS:
            out = self.work / f"labels-{name}"
            cost = surgweb("label", self._without_truth(name), out=out)
            found = json.loads((out / "report.json").read_text())["clock_offset_s"]
            true = json.loads((self.recordings / name / "truth/facts.json").read_text())
            clock = {"clock_error_s": round(found - true["clock_offset_s"], 3)}
            show(f"label {name}", self._tool("score_tracking.py", name, out) | clock | cost)

    def tracking(self) -> None:
        labels = [self.work / f"labels-{name}" for name in RECORDINGS[:2]]
        show("train", surgweb("train", *labels, "--minutes", 10, out=self.work / "model"))
        for name, flag in (("exvivo-3", "--no-tracker"), ("exvivo-3", "--tracker")):
            out = self.work / f"tracks-{name}{flag}"
            cost = self._track(self._without_truth(name), out, "--masks", flag)
            show(f"track {name} {flag}", self._tool("score_tracking.py", name, out) | cost)

    def speed(self) -> None:
        baseline = self._tool("stock_baseline.py", "exvivo-3")
        show("baseline", baseline)
        for repeats, size in ((1, (720, 576)), (12, (720, 576)), (4, (1920, 1080))):
            video = self.work / f"{15 * repeats}s-{size[1]}p.mp4"
            if not video.exists():
                repeat_video(self.recordings / "exvivo-3/video.avi", video, repeats, size)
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

    def _without_truth(self, name: str) -> Path:
        copy = self.work / name
        if not copy.exists():
            copy.mkdir(parents=True)
            for path in filter(Path.is_file, (self.recordings / name).iterdir()):
                shutil.copyfile(path, copy / path.name)
        return copy

    def _tool(self, script: str, recording: str, *more: Path) -> Figures:
        command = [sys.executable, self.tools / script, self.recordings / recording, *more]
        return dict(json.loads(subprocess.check_output(list(map(str, command)))))


def surgweb(*arguments: object, out: Path) -> Figures:
    shutil.rmtree(out, ignore_errors=True)
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "surgweb", *map(str, arguments), "--out", out]
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"surgweb {arguments[0]} failed")
    return {
        "seconds": round(time.perf_counter() - started, 1),
        "peak_gb": round(usage.ru_maxrss / 2**20, 2),
    }


def repeat_video(source: Path, target: Path, repeats: int, size: tuple[int, int]) -> None:
    with av.open(str(target), "w") as output:
        stream = output.add_stream("libx264", 25, {"preset": "veryfast", "crf": "20"})
        stream.width, stream.height = size
        for _ in range(repeats):
            with av.open(str(source)) as video:
                for frame in video.decode(video=0):
                    pixels = frame.reformat(*size, "yuv420p").to_ndarray()
                    output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "yuv420p")))
        output.mux(stream.encode())


def show(title: str, figures: Figures) -> None:
    print(f"{title}: {json.dumps(figures)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    for folder in ("data", "tools", "work"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("parts", nargs="*", default=["labels", "tracking", "speed"])
    given = parser.parse_args()
    for part in given.parts:
        getattr(Bench(given.data / "recordings", given.tools, given.work), part)()
