"""The facts of recording.toml, as a form."""

import re
from contextlib import suppress
from typing import Any

from django import forms
from pydantic import ValidationError

from apps.recordings.files import RecordingFiles
from surgvision.errors import InputError
from surgvision.formats.manifest import MANIFEST, MAX_TOOLS, Manifest, read_manifest
from surgvision.formats.sections import explain
from surgvision.formats.tracker_log import sensor_names

_USUAL_SUFFIXES = {
    "video": (".mp4", ".avi", ".mov", ".mkv", ".ts", ".mpg", ".mpeg", ".m4v", ".webm"),
    "tracker_log": (".tsv", ".csv"),
    "camera": (".yml", ".yaml", ".xml"),
    "hand_eye": (".txt",),
}
_SENSOR = forms.TextInput({"list": "sensors", "autocomplete": "off"})


class NumberField(forms.FloatField):
    """Takes a decimal comma as well as a point."""

    widget = forms.TextInput({"inputmode": "decimal"})

    def to_python(self, value: Any) -> Any:
        return super().to_python(str(value or "").replace(",", ".").replace("−", "-").strip())


class VectorField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return "  ".join(map(str, value)) if isinstance(value, tuple | list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> Any:
        text = super().clean(value).strip("[]() ")
        parts = re.split(r",?[;\s]+", text)
        parts = parts if len(parts) == 3 else text.split(",")
        if len(parts) != 3:
            raise forms.ValidationError("Give three numbers, x y z, with spaces between them.")
        return [NumberField().clean(part) for part in parts]


class ToolForm(forms.Form):
    name = forms.CharField(max_length=200)
    sensor = forms.CharField(max_length=200, widget=_SENSOR)
    tip_mm = VectorField(label="Tip, x y z (mm)")
    axis = VectorField(label="Axis, x y z")
    diameter_mm = NumberField(label="Diameter (mm)")


class FilesForm(forms.Form):
    video = forms.ChoiceField()
    tracker_log = forms.ChoiceField(
        required=False,
        help_text="From NDI Track. Without a log, a recording can be tracked but not labelled.",
    )
    camera = forms.ChoiceField(required=False, label="Camera calibration", help_text="From OpenCV.")
    hand_eye = forms.ChoiceField(
        required=False,
        label="Hand-eye calibration",
        help_text="4×4, from the scope's sensor to the camera, in mm.",
    )
    scope = forms.CharField(required=False, label="Sensor on the scope", widget=_SENSOR)
    clock_offset_s = NumberField(
        required=False,
        label="Clock offset (s)",
        help_text="From the log's first sample to the first frame. Leave empty to have it found.",
    )

    def clean(self) -> None:
        for name in ("camera", "hand_eye", "scope") if self.cleaned_data.get("tracker_log") else ():
            if not self.cleaned_data.get(name):
                self.add_error(name, "A tracker log needs this too.")


class Description:
    """Both forms, filled in from the manifest or else from the files' names."""

    def __init__(self, files: RecordingFiles, data: Any) -> None:
        names = [name for name in files.names() if name != MANIFEST]
        self._stored: dict[str, Any] = {}
        with suppress(InputError):
            self._stored = read_manifest(files.folder / MANIFEST).model_dump(exclude_none=True)
        scope = self._stored.get("scope", {})
        initial = _guesses(names) | self._stored | scope | {"scope": scope.get("sensor")}
        self.files = FilesForm(data, initial=initial, label_suffix="")
        for role in _USUAL_SUFFIXES:
            self.files.fields[role].choices = [("", "None"), *zip(names, names, strict=True)]  # type: ignore[attr-defined]
        tools = self._stored.get("tools", [])
        logs = [name for name in names if name.lower().endswith((".tsv", ".csv", ".txt"))][:20]
        self.sensors = [sensor for name in logs for sensor in sensor_names(files.folder / name)]
        spare = max(len(self.sensors) - 1 - len(tools), 1 if tools else 2)
        formset = forms.formset_factory(
            ToolForm, extra=spare, max_num=MAX_TOOLS, can_delete=True, can_delete_extra=False
        )
        self.tools = formset(data, initial=tools, form_kwargs={"label_suffix": ""})

    def manifest(self) -> Manifest | None:
        """None if something is wrong, which the forms then show."""
        if not all([self.files.is_valid(), self.tools.is_valid()]):
            return None
        given = {
            name: None if value == "" else value for name, value in self.files.cleaned_data.items()
        }
        sensor, hand_eye = given.pop("scope"), given.pop("hand_eye")
        given["scope"] = {"sensor": sensor, "hand_eye": hand_eye} if sensor and hand_eye else None
        rows = [dict(form.cleaned_data) for form in self.tools if form.cleaned_data]
        given["tools"] = [row for row in rows if not row.pop("DELETE", False)]
        try:
            return Manifest.model_validate(self._stored | given)
        except ValidationError as error:
            self.files.add_error(None, f"{explain(error).capitalize()}.")
            return None


def _guesses(names: list[str]) -> dict[str, Any]:
    """A file for each role that exactly one file fits."""
    fitting = {
        role: [name for name in names if name.lower().endswith(suffixes)]
        for role, suffixes in _USUAL_SUFFIXES.items()
    }
    return {role: found[0] for role, found in fitting.items() if len(found) == 1}
