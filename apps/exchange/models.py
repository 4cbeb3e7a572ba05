from pathlib import Path

from django.db import models
from django.urls import reverse

from apps.jobs.models import Output
from apps.projects.models import Owned
from apps.projects.storage import stored


class Export(Output):
    """One file for another tool. Its name is the one that it is downloaded under."""

    size = models.BigIntegerField()

    @property
    def path(self) -> Path:
        return self.folder / "export"


class IncomingFile(Owned):
    """An upload that a job turns into a model or a dataset. It is kept as it came."""

    @property
    def path(self) -> Path:
        return stored("incoming", self.pk) / self.name

    def get_absolute_url(self) -> str:
        return reverse("jobs", args=[self.project_id])
