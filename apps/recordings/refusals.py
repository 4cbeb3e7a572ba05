"""A page for a button that could not do its work."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from surgvision.errors import InputError

View = Callable[..., HttpResponse]


def shows_refusals(view: View) -> View:
    @wraps(view)
    def wrapped(request: HttpRequest, **parameters: Any) -> HttpResponse:
        try:
            return view(request, **parameters)
        except InputError as error:
            return render(request, "recordings/refusal.html", {"problem": error}, status=400)

    return wrapped
