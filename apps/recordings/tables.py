"""The tables among some files, and the project's saved mappings that could read them."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from apps.projects.models import Project
from surgvision.errors import InputError
from surgvision.formats.mapping import Mapping
from surgvision.formats.table import Table
from surgvision.formats.tracker_log import sensor_names, table_to_map

_OWN, _MOST_LOGS = "own", 20


class Tables:
    def __init__(
        self, project: Project, folder: Path, logs: list[str], own: dict[str, Any] | None = None
    ) -> None:
        self._paths = {name: folder / name for name in logs[:_MOST_LOGS]}
        self.found: dict[str, Table] = {}
        for name, path in self._paths.items():
            with suppress(InputError):
                if (table := table_to_map(path)) and len(table.sample) > 1:
                    self.found[name] = table
        self._known = {str(row.pk): (row.name, row.mapping) for row in project.columnmappings.all()}
        self._own = Mapping(**own) if own else None
        if self._own and self._own not in [mapping for _, mapping in self._known.values()]:
            self._known[_OWN] = ("The present one", self._own)

    def choices(self) -> list[tuple[str, str]]:
        return [(key, name) for key, (name, _) in self._known.items()]

    def mapping(self, key: str | None) -> Mapping | None:
        return self._known[key][1] if key else None

    def suggestion(self) -> str:
        """The mapping in use, or else the newest whose columns one of the tables has."""
        fitting = (
            key
            for key, (_, mapping) in self._known.items()
            if (mapping == self._own if self._own else self._reads_one(mapping))
        )
        return next(fitting, "")

    def sensor_names(self) -> list[str]:
        mapping = self.mapping(self.suggestion())
        names = (name for path in self._paths.values() for name in sensor_names(path, mapping))
        return list(dict.fromkeys(names))

    def _reads_one(self, mapping: Mapping) -> bool:
        return any(table.has(mapping.columns) for table in self.found.values())
