from django.db import models

from apps.datasets.models import Tracks
from apps.models.models import Model


class Result(Tracks):
    """What a model found in a recording."""

    model = models.ForeignKey(Model, models.PROTECT, related_name="results")
