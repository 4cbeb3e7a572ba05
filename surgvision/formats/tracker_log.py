"""One way in for every tracker log."""

from contextlib import suppress
from pathlib import Path

from surgvision.errors import InputError
from surgvision.formats import ndi
from surgvision.formats.mapped_log import read_mapped_log
from surgvision.formats.mapping import Mapping
from surgvision.formats.proposal import open_questions, propose_mapping
from surgvision.formats.sequence import is_sequence, sequence_log
from surgvision.formats.sequence_header import read_header
from surgvision.formats.table import Table, open_table
from surgvision.formats.text import read_start
from surgvision.geometry.poses import TrackerLog


def read_log(path: Path, mapping: Mapping | None = None) -> TrackerLog:
    """NDI logs and sequences describe themselves. Any other table needs the mapping."""
    if table := table_to_map(path):
        if mapping is None:
            questions = " ".join(open_questions(propose_mapping(table)))
            raise InputError(
                f"{path.name} is a table that needs a column mapping, on the recording's page or "
                f"as [mapping] in recording.toml. {questions}".strip()
            )
        return read_mapped_log(table, mapping)
    return sequence_log(read_header(path)) if is_sequence(path) else ndi.read_ndi_log(path)


def table_to_map(path: Path) -> Table | None:
    return None if is_sequence(path) or ndi.is_ndi_log(read_start(path)) else open_table(path)


def sensor_names(path: Path, mapping: Mapping | None = None) -> list[str]:
    """From the start of the file, for suggestions; none if it is not a log."""
    with suppress(InputError):
        if is_sequence(path):
            return list(read_header(path, most_blocks=1).transforms)
        if (table := table_to_map(path)) is None:
            return ndi.sensor_names(path)
        if mapping:
            return [each.name for each in read_mapped_log(table, mapping, most_blocks=1).sensors]
    return []
