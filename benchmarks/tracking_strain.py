"""Harder recordings than the real ones: synthetic scenes, a spoilt log, and a long video."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.measure import Figures, repeat_video
from surgvision.evaluation.masks import evaluate
from surgvision.synthetic.recording import Scene, make_recording

_SCENE = Scene(seconds=8, size=(480, 384))
_STRAINS: dict[str, dict[str, Any]] = {
    "an error that changes across the volume": {"field_error": 0.3},
    "twice the angle error": {"angle_error_deg": 17},
    "a drifting clock": {"seconds": 12, "clock_drift": 0.02},
    "an offset of +30 s": {"clock_offset_s": 30},
    "an offset of -30 s": {"seconds": 45, "clock_offset_s": -30},
    "a thin needle and a probe": {"needle": True, "needle_diameter_mm": 1.3},
    "a needle 50 mm deep": {"needle": True, "inserted_mm": 50},
    "still tools": {"motion": 0},
    "no tool for 70% of the time": {"seconds": 20, "away_s": (3, 17)},
}
_BLOCK = 13  # columns for each sensor, in these logs
_LOG_TICKS_S, _CLIP_S = 320, 15
_TIP_MM = np.array([1.5, -4.0, 265.0])


def strained_labels(work: Path) -> Iterator[tuple[str, Figures]]:
    for seed, (name, changes) in enumerate(_STRAINS.items(), start=20):
        scene, folder = replace(_SCENE, seed=seed, **changes), work / f"strain-{seed}"
        shutil.rmtree(folder, ignore_errors=True)
        make_recording(folder / "recording", scene)
        flags = ["--every", "2", "--effort", "0.5", "--out", str(out := folder / "labels")]
        command = [sys.executable, "-m", "surgweb", "label", str(folder / "recording"), *flags]
        if (run := subprocess.run(command, capture_output=True, text=True)).returncode:
            yield name, {"refused": run.stderr.splitlines()[-1]}
            continue
        report = json.loads((out / "report.json").read_text())
        figures = {
            "dice": evaluate(out, folder / "recording/truth")["dice"],
            "clock": report["clock_offset_source"],
            "clock_error_s": round(report["clock_offset_s"] - scene.clock_offset_s, 3),
            "drift_error_s": round(report["clock_drift_s"] - scene.clock_drift * scene.seconds, 3),
            "poor": report["quality"]["poor"],
        }
        yield name, figures


def worsen_log(path: Path) -> None:
    """Adds to each tool an error that wanders by about 6° and 3 mm, which no fit can remove."""
    header, *rows = (line.split("\t") for line in path.read_text().splitlines())
    rng = np.random.default_rng(0)
    for start in range(1 + _BLOCK, len(header) - 1, _BLOCK):
        hertz, phases = rng.uniform(0.05, 0.25, (2, 3)), rng.uniform(0, 2 * np.pi, (2, 3))
        for row in (row for row in rows if row[start + 3] == "OK"):
            waves = np.sin(2 * np.pi * hertz * int(row[start + 1]) / _LOG_TICKS_S + phases)
            pose = np.array(row[start + 4 : start + 11], float)
            logged = Rotation.from_quat(pose[:4], scalar_first=True)
            turned = Rotation.from_rotvec(6 * waves[0], degrees=True) * logged
            position = pose[4:] + logged.apply(_TIP_MM) - turned.apply(_TIP_MM) + 2.5 * waves[1]
            values = (*turned.as_quat(scalar_first=True), *position)
            row[start + 4 : start + 11] = [f"{value:.6f}" for value in values]
    path.write_text("".join("\t".join(row) + "\n" for row in (header, *rows)))


def repeat_recording(source: Path, target: Path, repeats: int) -> Path:
    target.mkdir(parents=True, exist_ok=True)
    repeat_video(source / "video.avi", target / "video.mp4", repeats, (720, 576))
    for name in ("camera.yml", "handeye.txt"):
        shutil.copyfile(source / name, target / name)
    offset_s = json.loads((source / "truth/facts.json").read_text())["clock_offset_s"]
    manifest = (source / "recording.toml").read_text().replace("video.avi", "video.mp4")
    (target / "recording.toml").write_text(manifest)
    header, *rows = (line.split("\t") for line in (source / "aurora.tsv").read_text().splitlines())
    first = int(rows[0][2]) + offset_s * _LOG_TICKS_S
    clip = [row for row in rows if 0 <= int(row[2]) - first < _CLIP_S * _LOG_TICKS_S]
    with (target / "aurora.tsv").open("w") as file:
        print(*header, sep="\t", file=file)
        for later in range(0, repeats * _CLIP_S * _LOG_TICKS_S, _CLIP_S * _LOG_TICKS_S):
            for row in clip:
                cells = (
                    int(cell) + later if at % _BLOCK == 2 else cell for at, cell in enumerate(row)
                )
                print(*cells, sep="\t", file=file)
    return target
