from django.db import models

from apps.datasets.models import Dataset
from apps.jobs.models import Output
from apps.recordings.models import Case


class Model(Output):
    """A trained segmenter."""

    card = models.JSONField()
    datasets = models.ManyToManyField(Dataset, related_name="models")
    cases = models.ManyToManyField(Case, related_name="models")

    def held_out_results(self) -> models.QuerySet:
        """Its results that have a score, on cases that it has not seen."""
        scored = self.results.filter(scores__has_key="dice").select_related("recording__case")
        same_video = self.results.filter(scores__seen_in_training=True)
        return scored.exclude(recording__case__in=self.cases.all()).exclude(pk__in=same_video)
