"""The forms that launch jobs. Each offers only what belongs to its project."""

from typing import Any

from django import forms
from django.db import transaction
from django.db.models import QuerySet

from apps.datasets.models import Dataset
from apps.jobs.forms import OptionsForm
from apps.jobs.models import Job
from apps.models.models import Model
from apps.projects.models import Project, User
from apps.recordings.models import Recording
from apps.results import pipelines
from surgvision.options import LabelOptions, TrackOptions, TrainOptions
from surgvision.segmentation.model import SYNTHETIC_MODEL_REFUSAL

_FIRST = {
    "recordings": "No recording is ready for this. Upload one first, with its tracker log.",
    "datasets": "There are no labels to learn from yet. Label a recording first.",
    "model": "There is no model yet. Analyse a recording that has a tracker log, which trains one.",
}


class _Dated(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        """With its date, since the same recordings may be labelled or learnt from again."""
        return f"{obj} ({obj.created_at:%-d %b %H:%M} UTC)"


class _SeveralDated(_Dated, forms.ModelMultipleChoiceField):
    pass


def _several(model: type[Recording | Dataset], missing: str) -> forms.ModelMultipleChoiceField:
    gone = "One of these is not ready, or not in this project."
    errors = {"required": missing, "invalid_choice": gone, "invalid_pk_value": gone}
    return _SeveralDated(
        model.objects.none(), widget=forms.CheckboxSelectMultiple, error_messages=errors
    )


class LaunchForm(OptionsForm):
    title: str
    summary: str
    needs_log = False

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        ready = project.recordings.filter(check_job__state=Job.State.SUCCEEDED)
        choices: dict[str, QuerySet[Any]] = {
            "recordings": ready.filter(facts__has_key="tools") if self.needs_log else ready,
            "datasets": project.datasets.all(),
            "model": project.models.all(),
        }
        for name, field in self.fields.items():
            if isinstance(field, forms.ModelChoiceField):
                field.queryset = choices[name]

    def lacks(self) -> str:
        """What has to be done first, where there is nothing to choose from."""
        for name, field in self.fields.items():
            if isinstance(field, forms.ModelChoiceField) and not field.choices:
                return _FIRST[name]
        return ""

    def launch(self, user: User) -> list[Job]:
        raise NotImplementedError


class LabelForm(LaunchForm):
    title = "Label"
    summary = "Finds the tools in every frame from the tracker log. Nothing has to be drawn."
    needs_log = True
    offered = {LabelOptions: ("every", "effort", "seed")}
    recordings = _several(Recording, "Choose at least one recording that has a tracker log.")

    @transaction.atomic
    def launch(self, user: User) -> list[Job]:
        return [
            pipelines.label(each, self.options(LabelOptions), user)
            for each in self.cleaned_data["recordings"]
        ]


class TrainForm(LaunchForm):
    title = "Train"
    summary = "Teaches a model to find tools by sight alone, from labelled recordings."
    offered = {TrainOptions: ("minutes", "arch", "seed")}
    datasets = _several(Dataset, "Choose at least one dataset. Labelling a recording makes one.")

    def launch(self, user: User) -> list[Job]:
        return [
            pipelines.train(list(self.cleaned_data["datasets"]), self.options(TrainOptions), user)
        ]


class TrackForm(LaunchForm):
    title = "Track"
    summary = "Follows each tool through a recording with a trained model."
    offered = {TrackOptions: ("tracker",)}
    recordings = _several(Recording, "Choose at least one recording.")
    model = _Dated(Model.objects.none(), empty_label=None)

    def clean(self) -> None:
        super().clean()
        model, recordings = self.cleaned_data.get("model"), self.cleaned_data.get("recordings", [])
        if (
            model
            and model.card["synthetic"]
            and not all(each.facts["synthetic"] for each in recordings)
        ):
            self.add_error("model", SYNTHETIC_MODEL_REFUSAL)

    @transaction.atomic
    def launch(self, user: User) -> list[Job]:
        model, options = self.cleaned_data["model"], self.options(TrackOptions)
        return [
            pipelines.track(each, model, options, user) for each in self.cleaned_data["recordings"]
        ]


class AnalyseForm(LaunchForm):
    title = "Analyse"
    summary = (
        "Labels the recordings from their logs, trains one model on them, and tracks the tools."
    )
    offered = {TrainOptions: ("minutes",), LabelOptions: ("effort",)}
    recordings = _several(Recording, "Choose at least one recording.")

    def clean_recordings(self) -> list[Recording]:
        recordings = list(self.cleaned_data["recordings"])
        if not any(each.has_log for each in recordings):
            raise forms.ValidationError("At least one recording needs a tracker log to learn from.")
        return recordings

    def launch(self, user: User) -> list[Job]:
        options = self.options(LabelOptions), self.options(TrainOptions)
        return pipelines.analyse(self.cleaned_data["recordings"], *options, user)


FORMS: dict[str, type[LaunchForm]] = {
    "label": LabelForm,
    "train": TrainForm,
    "track": TrackForm,
    "analyse": AnalyseForm,
}
