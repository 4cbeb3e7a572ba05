from typing import Any

from django.db import models

from apps.jobs.models import Output
from apps.recordings.models import Recording


class Tracks(Output):
    """Masks and poses for a recording's frames, as both `label` and `track` write them."""

    recording = models.ForeignKey(Recording, models.PROTECT, related_name="%(class)ss")
    report = models.JSONField()
    scores = models.JSONField(default=dict)  # against the recording's reference masks

    class Meta(Output.Meta):
        abstract = True

    def tools(self) -> list[dict[str, Any]]:
        dice, errors = self.scores.get("dice_per_tool", {}), self.report.get("tracker_error", {})
        return [
            tool | {"dice": dice.get(tool["name"]), "tracker_error": errors.get(tool["name"])}
            for tool in self.report["tools"]
        ]


class Dataset(Tracks):
    """Model-labelled masks, to train on."""
