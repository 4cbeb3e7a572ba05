"""The facts of rig.toml and recording.toml, as forms."""

from contextlib import suppress
from typing import Any, Generic, TypeVar

from django import forms
from pydantic import ValidationError

from apps.projects.models import Project
from apps.recordings.contents import Contents
from apps.recordings.fields import NumberField, PairField, PlainForm, VectorField, sensor_field
from apps.recordings.files import RecordingFiles
from apps.recordings.tables import Tables
from surgvision.errors import InputError
from surgvision.formats.manifest import MAX_TOOLS, Manifest, Setup
from surgvision.formats.sections import explain

_THEN = "//"  # joins the parts of a video in one choice; no file's name holds it
Described = TypeVar("Described", bound=Setup)


class ToolForm(PlainForm):
    name = forms.CharField(max_length=200)
    sensor = sensor_field("Sensor", required=True)
    tip_mm = VectorField(label="Tip, x y z (mm)")
    axis = VectorField(label="Axis, x y z")
    diameter_mm = NumberField(label="Diameter (mm)")


class SetupForm(PlainForm):
    camera = forms.ChoiceField(
        required=False, label="Camera calibration", help_text="From OpenCV, ROS or scikit-surgery."
    )
    camera_size = PairField(
        required=False,
        label="Calibrated at (px)",
        help_text="Such as 1920 × 1080, if the calibration's file does not say.",
    )
    hand_eye = forms.ChoiceField(
        required=False,
        label="Hand-eye calibration",
        help_text="From the scope's sensor to the camera: 4×4 in mm, or Slicer's .h5 or .tfm.",
    )
    scope = sensor_field("Sensor on the scope")
    image_to_probe = forms.ChoiceField(
        required=False, label="Ultrasound calibration", help_text="From the image to the probe."
    )
    probe = sensor_field("Sensor on the ultrasound probe")
    mapping = forms.ChoiceField(
        required=False,
        label="Column mapping",
        help_text="For a log that is neither from NDI nor a PLUS or Slicer sequence.",
    )

    def clean(self) -> None:
        for pair in (("scope", "hand_eye"), ("probe", "image_to_probe")):
            for name, other in (pair, pair[::-1]):
                if self.cleaned_data.get(other) and self.cleaned_data.get(name) == "":
                    self._require_with(name, other)

    def _require_with(self, name: str, other: str) -> None:
        self.add_error(name, f"“{self[other].label}” needs this too.")


class RecordingForm(SetupForm):
    video = forms.ChoiceField()
    frame_rate_hz = NumberField(
        required=False, label="Frames per second", help_text="For a folder of frames."
    )
    tracker_log = forms.ChoiceField(
        required=False, help_text="Without a log, a recording can be tracked but not labelled."
    )
    clock_offset_s = NumberField(
        required=False,
        label="Clock offset (s)",
        help_text="From the log's first sample to the first frame. Leave empty to have it found.",
    )
    field_order = ["video", "frame_rate_hz", "tracker_log", "mapping", "clock_offset_s"]

    def clean_video(self) -> str | list[str]:
        name: str = self.cleaned_data["video"]
        return name.split(_THEN) if _THEN in name else name

    def clean(self) -> None:
        for name in ("camera", "hand_eye", "scope") if self.cleaned_data.get("tracker_log") else ():
            if not self.cleaned_data.get(name):
                self._require_with(name, "tracker_log")


class _Description(Generic[Described]):
    """A form and its rows of tools, filled in from what is stored or else from the files' names."""

    form: type[SetupForm]
    kind: type[Described]

    def __init__(
        self, project: Project, files: RecordingFiles, stored: dict[str, Any], data: Any
    ) -> None:
        self._stored, self.contents = stored, Contents(files.names())
        self.tables = Tables(project, files.folder, self.contents.logs, stored.get("mapping"))
        self.sensors = self.tables.sensor_names()
        self.files = self.form(data, initial=self._initial())
        for name in ("camera", "hand_eye", "image_to_probe"):
            self.files.offer(name, self.contents.files)
        self.files.offer("mapping", self.tables.choices())
        tools = stored.get("tools", [])
        spare = max(len(self.sensors) - 1 - len(tools), 1 if tools else 2)
        formset = forms.formset_factory(
            ToolForm, extra=spare, max_num=MAX_TOOLS, can_delete=True, can_delete_extra=False
        )
        self.tools = formset(data, initial=tools)

    def _initial(self) -> dict[str, Any]:
        scope, probe = self._stored.get("scope", {}), self._stored.get("probe", {})
        sensors = {"scope": scope.get("sensor"), "probe": probe.get("sensor")}
        known = self.contents.guesses() | self._stored | scope | probe | sensors
        return known | {"mapping": self.tables.suggestion()}

    def result(self) -> Described | None:
        """None if something is wrong, which the forms then show."""
        if not all([self.files.is_valid(), self.tools.is_valid()]):
            return None
        given = {
            name: None if value == "" else value for name, value in self.files.cleaned_data.items()
        }
        for part, file in (("scope", "hand_eye"), ("probe", "image_to_probe")):
            table = {"sensor": given[part], file: given.pop(file)}
            given[part] = table if all(table.values()) else None
        rows = [dict(form.cleaned_data) for form in self.tools if form.cleaned_data]
        given["tools"] = [row for row in rows if not row.pop("DELETE", False)]
        given["mapping"] = self.tables.mapping(given["mapping"])
        try:
            return self.kind.model_validate(self._stored | given)
        except ValidationError as error:
            self.files.add_error(None, f"{explain(error).capitalize()}.")
            return None


class RigDescription(_Description[Setup]):
    form, kind = SetupForm, Setup


class RecordingDescription(_Description[Manifest]):
    form, kind = RecordingForm, Manifest

    def __init__(
        self, project: Project, files: RecordingFiles, rig_facts: dict[str, Any], data: Any
    ) -> None:
        stored: dict[str, Any] = {}
        with suppress(InputError):
            stored = files.require_manifest().model_dump(exclude_none=True)
        super().__init__(project, files, stored | rig_facts, data)
        contents, video = self.contents, stored.get("video")
        joined = [
            (_THEN.join(parts), f"One after another: {', '.join(parts)}")
            for parts in (contents.videos, video)
            if isinstance(parts, list) and len(parts) > 1
        ]
        folders = [
            (name, "The frames" if name == "." else f"The frames in {name}")
            for name in contents.frame_folders
        ]
        self.files.offer("video", [*joined, *folders, *contents.files], "Choose…")
        self.files.offer("tracker_log", contents.files)
        if isinstance(video, list):
            self.files.initial["video"] = _THEN.join(video)
        if not folders:
            del self.files.fields["frame_rate_hz"]

    def result(self) -> Manifest | None:
        manifest = super().result()
        if manifest and manifest.tracker_log in self.tables.found and not manifest.mapping:
            self.files.add_error("mapping", f"Map the columns of {manifest.tracker_log} first.")
        elif (
            manifest
            and manifest.video in self.contents.frame_folders
            and not manifest.frame_rate_hz
        ):
            self.files.add_error("frame_rate_hz", "A folder of frames needs this.")
        else:
            return manifest
        return None
