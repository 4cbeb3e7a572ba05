"""Form fields that take numbers as people type them."""

import re
from collections.abc import Iterable
from typing import Any

from django import forms


class PlainForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""

    def offer(
        self, name: str, choices: Iterable[str | tuple[str, str]], blank: str = "None"
    ) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        pairs = [(each, each) if isinstance(each, str) else each for each in choices]
        field.choices = [("", blank), *dict(pairs).items()]


def sensor_field(label: str, help_text: str = "", *, required: bool = False) -> forms.CharField:
    widget = forms.TextInput({"list": "sensors", "autocomplete": "off"})
    return forms.CharField(
        max_length=200, label=label, help_text=help_text, required=required, widget=widget
    )


class NumberField(forms.FloatField):
    """Takes a decimal comma as well as a point."""

    widget = forms.TextInput({"inputmode": "decimal"})

    def to_python(self, value: Any) -> Any:
        return super().to_python(
            str("" if value is None else value).replace(",", ".").replace("−", "-").strip()
        )


class VectorField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return "  ".join(map(str, value)) if isinstance(value, tuple | list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> Any:
        text = super().clean(value).strip("[]() ")
        if not text and not self.required:
            return None
        parts = re.split(r",?[;\s]+", text)
        parts = parts if len(parts) == 3 else text.split(",")
        if len(parts) != 3:
            raise forms.ValidationError("Give three numbers, x y z, with spaces between them.")
        return [NumberField().clean(part) for part in parts]


class PairField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return " × ".join(map(str, value)) if isinstance(value, tuple | list) else value

    def clean(self, value: Any) -> Any:
        if not (text := super().clean(value)):
            return None
        if not (found := re.fullmatch(r"([1-9]\d{0,4})[\sx×,;]+([1-9]\d{0,4})", text)):
            raise forms.ValidationError("Give two whole numbers, across and down.")
        return [int(found[1]), int(found[2])]
