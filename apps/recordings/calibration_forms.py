"""Launching a calibration on a rig's files."""

from typing import Any

from django import forms
from pydantic import ValidationError

from apps.recordings.contents import Contents, ending
from apps.recordings.fields import NumberField, PairField, PlainForm, VectorField, sensor_field
from apps.recordings.models import Rig
from apps.recordings.tables import Tables
from surgvision.calibration.options import BoardOptions, TipOptions
from surgvision.formats.mapping import Mapping
from surgvision.formats.sections import explain
from surgvision.formats.suffixes import SEQUENCE_SUFFIXES, SLICER_TRANSFORM_SUFFIXES
from surgvision.options import Options


class TipJob(Options):
    source: str
    mapping: Mapping | None
    options: TipOptions


class BoardJob(Options):
    source: str
    log: str | None = None
    mapping: Mapping | None
    options: BoardOptions


class CalibrationForm(PlainForm):
    """Each option takes its label and its help from the library."""

    task: str
    title: str
    job: type[Options]
    options: type[Options]
    mapping = forms.ChoiceField(
        required=False, label="Column mapping", help_text="If the log is a table that needs one."
    )

    def __init__(self, rig: Rig, data: Any) -> None:
        self.contents = Contents(rig.files.names())
        self.tables = Tables(rig.project, rig.files.folder, self.contents.logs)
        super().__init__(data, initial={"mapping": self.tables.suggestion()})
        self.order_fields([name for name in self.fields if name != "mapping"])
        self.offer("mapping", self.tables.choices())
        for name, option in self.options.model_fields.items():
            field = self.fields[name]
            field.label, field.help_text = option.title, option.description or ""

    def chosen(self) -> Options | None:
        if not self.is_valid():
            return None
        given = {
            name: value for name, value in self.cleaned_data.items() if value not in ("", None)
        }
        options = {name: given.pop(name) for name in self.options.model_fields if name in given}
        mapping = self.tables.mapping(given.get("mapping"))
        try:
            return self.job(**given | {"mapping": mapping, "options": self.options(**options)})
        except ValidationError as error:
            self.add_error(None, f"{explain(error).capitalize()}.")
            return None


class TipForm(CalibrationForm):
    task, title, job, options = "calibrate-tip", "Find a tool's tip", TipJob, TipOptions
    source = forms.ChoiceField(
        label="Recording",
        help_text="A log of the tool swung about its tip, or of a stylus held on the tip. Or a "
        "folder of 4×4 poses, or Slicer's tip-to-sensor transform.",
    )
    sensor = sensor_field("")
    stylus = sensor_field("")
    stylus_tip_mm = VectorField(required=False)

    def __init__(self, rig: Rig, data: Any) -> None:
        super().__init__(rig, data)
        transforms = ending(self.contents.files, SLICER_TRANSFORM_SUFFIXES)
        self.offer(
            "source", self.contents.logs + self.contents.pose_folders + transforms, "Choose…"
        )


class BoardForm(CalibrationForm):
    task, title, job, options = "calibrate-camera", "Calibrate the camera", BoardJob, BoardOptions
    source = forms.ChoiceField(
        label="Chessboard video",
        help_text="Half a minute of the whole board, filmed slowly from many sides. Or "
        "scikit-surgery's folder of views.",
    )
    log = forms.ChoiceField(
        required=False, label="Its tracker log", help_text="Without one there is no hand-eye."
    )
    corners = PairField(required=False)
    square_mm = NumberField(required=False)
    scope = sensor_field("")
    board = sensor_field("")
    clock_offset_s = NumberField(required=False)
    size = PairField(required=False)
    fisheye = forms.BooleanField(required=False)

    def __init__(self, rig: Rig, data: Any) -> None:
        super().__init__(rig, data)
        sequences = ending(self.contents.files, SEQUENCE_SUFFIXES)
        self.offer(
            "source", self.contents.videos + sequences + self.contents.pose_folders, "Choose…"
        )
        self.offer("log", self.contents.logs)
