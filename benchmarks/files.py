"""Time and memory of reading a long tracker log: `python -m benchmarks.files [HOURS …]`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

_RATE_HZ, _SENSORS = 40, 4
_COLUMNS = "Frame\tFace\tState\tQ0\tQx\tQy\tQz\tTx\tTy\tTz\tError\tMarkers"


def write_log(path: Path, rows: int) -> None:
    """Synthetic, in NDI Track's layout, with labels as long as a real Aurora's."""
    random = np.random.default_rng(0)
    labels = [
        f"Port 1{port}: NDI-MF2 610066   T6d0-S0010{port}  s/n:37B31800 Channel:0"
        for port in range(_SENSORS)
    ]
    poses = [
        "\t".join([*(f"{q:.7f}" for q in turn / np.linalg.norm(turn)), *(f"{x:.3f}" for x in at)])
        for turn, at in zip(
            random.normal(size=(997, 4)), random.normal(0, 200, (997, 3)), strict=True
        )
    ]
    with path.open("w") as file:
        print("Tools", *(f"{label}\t{_COLUMNS}" for label in labels), sep="\t", file=file)
        for row in range(rows):
            blocks = (
                f"{label}\t{8 * row}\t1\tOK\t{poses[(row + at) % len(poses)]}\t0.1156144\t0"
                for at, label in enumerate(labels)
            )
            print(_SENSORS, *blocks, sep="\t", file=file)


def main() -> None:
    for hours in map(float, sys.argv[1:] or ["0.4", "4"]):
        with tempfile.TemporaryDirectory() as folder:
            path, rows = Path(folder, "log.tsv"), round(hours * 3600 * _RATE_HZ)
            write_log(path, rows)
            started = time.monotonic()
            command = [sys.executable, "-m", "surgweb", "inspect", str(path)]
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
            seconds, size_mb = time.monotonic() - started, path.stat().st_size / 1e6
            assert status == 0
            print(
                f"{rows:,} rows, {size_mb:.0f} MB: {seconds:.1f} s, "
                f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1e3:.0f} MB"
            )


if __name__ == "__main__":
    main()
