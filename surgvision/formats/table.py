"""The layout of a table that nobody has described: its delimiter, header and first row."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import median, mode

from surgvision.errors import InputError
from surgvision.formats.rows import SPACES, Dialect, reading, split
from surgvision.formats.text import plain, read_start

MATRIX_COLUMNS = [f"m{row}{column}" for row in "1234" for column in "1234"]
_NUMBER = re.compile(r"(?i)[-+−]?((\d+([.,]\d+|\.)?|[.,]\d+)(e[-+]?\d+)?|nan)")
_SAMPLE_LINES = 200
Lines = dict[int, list[str]]


@dataclass(frozen=True)
class Table:
    path: Path
    dialect: Dialect
    first_line: int
    columns: list[str]  # counted from 1 where there is no header
    sample: list[list[str]]

    @property
    def is_matrices(self) -> bool:
        """Each sample is four rows of four numbers, which count as sixteen columns."""
        return self.columns is MATRIX_COLUMNS

    def has(self, columns: list[str]) -> bool:
        return {plain(_tidy(name)) for name in columns} <= set(map(plain, self.columns))

    def index(self, column: str) -> int:
        names = list(map(plain, self.columns))
        if (wanted := plain(_tidy(column))) not in names:
            raise InputError(
                f"{self.path.name} has no column “{column}”. Its columns are: "
                f"{', '.join(self.columns[:60])}."
            )
        return names.index(wanted)


def open_table(path: Path) -> Table:
    text = read_start(path, 2**18)
    filled = [(at, line) for at, line in enumerate(text.split("\n"), 1) if line.strip('\t,; "')]
    with reading(path):
        splits = {
            delimiter: {at: split(line, delimiter) for at, line in filled[:_SAMPLE_LINES]}
            for delimiter in ("\t", ";", ",", SPACES)
        }
    delimiter = max(splits, key=lambda each: _usual_numbers(splits[each]))
    lines = splits[delimiter]
    if _usual_numbers(lines) < 3:
        raise InputError(
            f"{path.name} is not a tracker log: it has no rows of numbers. Give the file that "
            "the tracker's software wrote, or a table saved as CSV."
        )
    header, first_line = _header(lines)
    rows = [cells for at, cells in lines.items() if at >= first_line]
    dialect = Dialect.of("\n".join(line for at, line in filled if at >= first_line), delimiter)
    width = mode(len(_trimmed(cells)) for cells in rows)
    if width == 4 and len(rows) >= 4 and all(map(_is_last_row, rows[3::4])):
        quads = [rows[at : at + 4] for at in range(0, len(rows) - 3, 4)]
        sample = [[cell for cells in quad for cell in cells[:4]] for quad in quads]
        return Table(path, dialect, first_line, MATRIX_COLUMNS, sample)
    return Table(path, dialect, first_line, _names(_trimmed(header), width), rows)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _count(cells: list[str]) -> int:
    return sum(map(is_number, cells))


def _usual_numbers(lines: Lines) -> float:
    return median([_count(cells) for cells in lines.values() if _count(cells)] or [0])


def _header(lines: Lines) -> tuple[list[str], int]:
    """The widest row of names above the data, whatever title, preamble or units surround it."""
    usual = _usual_numbers(lines)
    first_full = next(at for at, cells in lines.items() if _count(cells) >= usual)
    names = {
        at: len(set(cells) - {""})
        for at, cells in lines.items()
        if at < first_full and not _count(cells) and len(_trimmed(cells)) >= usual
    }
    if not names:
        width = len(lines[first_full])
        return [], next(at for at, cells in lines.items() if len(cells) == width and _count(cells))
    at_header = max(reversed(names), key=names.__getitem__)
    header = lines[at_header]
    if header[0] == "#" and len(header) > len(lines[first_full]):
        header = header[1:]
    return header, next(at for at, cells in lines.items() if at > at_header and _count(cells))


def _names(header: list[str], width: int) -> list[str]:
    """Each name once: a repeat gets its count, and a column without a name its number."""
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header + [""] * (width - len(header)), start=1):
        name = _tidy(cell) or str(number)
        seen[name.casefold()] += 1
        names.append(name if seen[name.casefold()] == 1 else f"{name} ({seen[name.casefold()]})")
    return names


def _tidy(name: str) -> str:
    return " ".join(name.lstrip("#%").replace(",", " ").split())[:150]


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((at for at, cell in enumerate(cells, 1) if cell), default=0)]


def _is_last_row(cells: list[str]) -> bool:
    numbers = [float(cell.replace(",", ".").lstrip("−")) for cell in cells if is_number(cell)]
    return numbers == [0, 0, 0, 1]
