from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.db import models
from django.db.models import QuerySet
from django.urls import reverse

from apps.jobs.models import Output
from apps.recordings.models import Case, Recording
from surgvision.errors import InputError
from surgvision.formats.images import images_by_stem
from surgvision.labelling.folder import Labels
from surgvision.tracking.writer import MASKS


class Tracks(Output):
    """Masks and poses for a recording's frames, as both `label` and `track` write them."""

    recording = models.ForeignKey(Recording, models.PROTECT, related_name="%(class)ss")
    report = models.JSONField()
    scores = models.JSONField(default=dict)  # against the recording's reference masks

    class Meta(Output.Meta):
        abstract = True

    def masks(self) -> dict[str, Path]:
        return images_by_stem(self.folder / MASKS)

    def tools(self) -> list[dict[str, Any]]:
        dice, errors = self.scores.get("dice_per_tool", {}), self.report.get("tracker_error", {})
        return [
            tool | {"dice": dice.get(tool["name"]), "tracker_error": errors.get(tool["name"])}
            for tool in self.report["tools"]
        ]


class Dataset(Tracks):
    """Model-labelled masks, to train on."""

    @property
    def labels(self) -> Labels:
        return Labels(self.folder)

    def cases(self) -> QuerySet[Case]:
        """Its own, and those that taught the model that it was labelled with."""
        inherited = models.Q(name__in=self.report.get("model", {}).get("cases", []))
        return self.project.cases.filter(models.Q(pk=self.recording.case_id) | inherited)

    def masks(self) -> dict[str, Path]:
        return self.labels.masks()


class Stages(Output):
    """Pictures of every step of labelling one frame."""

    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="stages")
    report = models.JSONField()

    class Meta(Output.Meta):
        verbose_name_plural = "stages"

    def get_absolute_url(self) -> str:
        return f"{reverse('dataset-stages', args=[self.dataset_id])}?frame={self.report['frame']}"


class Reference(Output):
    """Frames of a recording drawn at random, and the masks that people have made for them."""

    recording = models.ForeignKey(Recording, models.PROTECT, related_name="references")
    report = models.JSONField()

    @property
    def outlines(self) -> Path:
        return self.folder / "outlines"

    def mask_path(self, frame: int) -> Path:
        return self.outlines / f"{frame:06d}.png"

    def marked(self) -> list[int]:
        return sorted(int(path.stem) for path in self.outlines.glob("[0-9]*.png"))

    def tool_names(self) -> list[str]:
        named = [tool["name"] for tool in self.recording.facts.get("tools", [])]
        return named or [f"Tool {number}" for number in range(1, 5)]


def references_of(recording: Recording) -> list[Path]:
    """The uploaded masks, and then those made here, oldest first."""
    uploaded = [recording.files.reference] if recording.files.reference.is_dir() else []
    made = recording.references.select_related("job").order_by("created_at")
    return uploaded + [each.outlines for each in made if each.marked()]


def require_unlocked(datasets: Iterable[Dataset]) -> None:
    for dataset in datasets:
        if locked := dataset.cases().filter(is_locked=True).first():
            raise InputError(
                f"{dataset} comes from case {locked}, which is locked as test data. Nothing may "
                "learn from it or be tuned on it."
            )
