from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from apps.datasets.models import Tracks
from apps.jobs.forms import OptionsForm
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.recordings.models import Recording
from surgvision.exchange.options import AnnotationOptions, ExportOptions
from surgvision.formats.annotations.reading import MAX_BYTES
from surgvision.formats.model_file import MAX_MODEL_BYTES

FORMATS = {
    "coco": "COCO (JSON), for training and evaluation code",
    "via": "VIA 2 (JSON), for the VGG Image Annotator",
    "cvat": "CVAT 1.1 (XML)",
    "png": "PNG masks, with the tools' names",
    "csv": "Every table as CSV",
    "slicer": "Corrected poses, as a sequence for 3D Slicer",
    "video": "The video with its overlays (MP4)",
}


class ExportForm(OptionsForm):
    offered = {ExportOptions: ("format", "boxes", "frames", "every")}

    def __init__(self, tracks: Tracks, data: Any) -> None:
        super().__init__(data)
        has_poses = "clock_offset_s" in tracks.report
        choices = [each for each in FORMATS.items() if has_poses or each[0] != "slicer"]
        self.fields["format"] = forms.ChoiceField(
            choices=choices, initial="coco", widget=forms.RadioSelect
        )


class _SizedFile(forms.FileField):
    def __init__(self, largest: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._largest = largest

    def validate(self, value: UploadedFile) -> None:
        super().validate(value)
        if (value.size or 0) > self._largest:
            raise forms.ValidationError(f"The limit is {self._largest // 2**30} GB.")


class ModelForm(OptionsForm):
    title = "Import a model"
    file = _SizedFile(
        MAX_MODEL_BYTES,
        help_text="A .surgweb file, from Download on the page of a segmenter or a graph model.",
    )


class AnnotationsForm(OptionsForm):
    title = "Import outlines as a dataset"
    offered = {AnnotationOptions: ("keep_empty",)}
    recording = forms.ModelChoiceField(Recording.objects.none(), empty_label="Choose…")
    file = _SizedFile(
        MAX_BYTES,
        help_text="From VIA, COCO or CVAT, or a zip of masks. Each picture's name ends in the "
        "number of its frame, counted from 0, or is that of a file in the recording's folder of "
        "frames.",
    )

    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        field = self.fields["recording"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = project.recordings.filter(check_job__state=Job.State.SUCCEEDED)
