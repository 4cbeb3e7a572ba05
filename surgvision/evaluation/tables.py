"""A study's runs as tables."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from surgvision.formats.spreadsheet import as_text

_NONE = "–"


@dataclass(frozen=True)
class Run:
    variant: str
    held_out: str
    seed: int
    scores: dict[str, Any]


def write_tables(folder: Path, runs: Sequence[Run], measures: Sequence[str]) -> None:
    """table.csv and table.tex give mean (SD) over seeds, and cases.csv each held-out case."""
    variants = list(dict.fromkeys(run.variant for run in runs))
    cases = list(dict.fromkeys(run.held_out for run in runs))

    def mean(measure: str, **chosen: object) -> float:
        values = [run.scores[measure] for run in runs if chosen.items() <= vars(run).items()]
        known = [value for value in values if value is not None]
        return float(np.mean(known)) if known else np.nan

    def summary(variant: str, measure: str) -> str:
        seeds = {run.seed for run in runs if run.variant == variant}
        values = [mean(measure, variant=variant, seed=seed) for seed in seeds]
        return _number(float(np.mean(values))) + (
            f" ({_number(float(np.std(values, ddof=1)))})" if len(seeds) > 1 else ""
        )

    header = ["variant", *measures]
    rows = [[variant, *(summary(variant, measure) for measure in measures)] for variant in variants]
    write_csv(folder / "table.csv", header, rows)
    (folder / "table.tex").write_text(_latex(header, rows), encoding="utf-8")

    def of_case(variant: str, case: str) -> list[Any]:
        values = [mean(measure, variant=variant, held_out=case) for measure in measures]
        paired = values[0] - mean(measures[0], variant=variants[0], held_out=case)
        return [
            variant,
            case,
            round(mean("tools", held_out=case)),
            *(_NONE if np.isnan(each) else round(each, 4) for each in (*values, paired)),
        ]

    header = ["variant", "held_out", "tools", *measures, f"{measures[0]}_less_first_variant"]
    write_csv(
        folder / "cases.csv",
        header,
        (of_case(variant, case) for variant in variants for case in cases),
    )


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(header)
        table.writerows(
            [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )


def _number(value: float) -> str:
    return _NONE if np.isnan(value) else f"{value:.3f}"


def _latex(header: list[str], rows: list[list[str]]) -> str:
    head, *body = (
        re.sub("_", " ", " & ".join(row)).replace(_NONE, "--") + r" \\" for row in (header, *rows)
    )
    columns = "l" + "r" * (len(header) - 1)
    return "\n".join(
        [rf"\begin{{tabular}}{{{columns}}}", head, r"\hline", *body, r"\end{tabular}", ""]
    )
