"""Every table of an output as CSV, with those that its report holds."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from surgvision.evaluation.tables import write_csv
from surgvision.output import read_report


def export_tables(folder: Path, path: Path) -> None:
    report = read_report(folder)
    errors = [{"name": name, **each} for name, each in report.get("tracker_error", {}).items()]
    summaries = {
        "tools.csv": report.get("tools"),
        "tracker_error.csv": errors,
        "dropouts.csv": report.get("dropouts"),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for table in sorted(folder.glob("*.csv")):
            archive.write(table, table.name)
        for name, records in summaries.items():
            if rows := [dict(_flattened(record)) for record in records or ()]:
                columns = list(dict.fromkeys(column for row in rows for column in row))
                cells = ([row.get(column, "") for column in columns] for row in rows)
                write_csv(path.with_name(name), columns, cells)
                archive.write(path.with_name(name), name)


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}_")
        elif value is not None and not isinstance(value, list):
            yield prefix + key, value
