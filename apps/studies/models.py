from typing import Any

from django.db import models

from apps.jobs.models import Output


class Study(Output):
    """A comparison of variants. Its report lists `tables` and `plots`, and may have a `summary`."""

    report = models.JSONField()

    class Meta(Output.Meta):
        verbose_name_plural = "studies"

    def files(self) -> set[str]:
        tables = self.report["tables"]
        return {plot["file"] for plot in self.report.get("plots", [])} | {
            f"{table['name']}.{suffix}" for table in tables for suffix in ("csv", "tex")
        }

    def runs_with_classes(self) -> list[dict[str, Any]]:
        return [run for run in self.report.get("runs", []) if "classes" in run["scores"]]
