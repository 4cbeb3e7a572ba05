"""A small matrix as text, typed or saved in any way."""

import re
from pathlib import Path

from surgvision.formats.text import read_text


def read_number_rows(path: Path, narrowest: int) -> list[list[float]]:
    """Without titles and comments. No row is expected to have under `narrowest` numbers."""
    rows = (_numbers(line, narrowest) for line in read_text(path).splitlines())
    return [row for row in rows if row]


def _numbers(line: str, narrowest: int) -> list[float]:
    line = line.partition("#")[0].replace("−", "-")
    line = re.sub(r'[\[\]"]', " ", re.sub(r'"\s*([^",\s]+),([^",\s]+)\s*"', r"\1.\2", line))
    cells = [cell for cell in re.split(r"[;\s]+", line) if cell.strip(",")]
    # Commas are decimal marks where something else has already separated the row.
    if len(cells) >= narrowest and not any(cell.endswith(",") for cell in cells):
        cells = [cell.replace(",", ".") for cell in cells]
    else:
        cells = ",".join(cells).split(",")
    try:
        return [float(cell) for cell in cells if cell]
    except ValueError:
        return []
