from typing import Any

from rest_framework import exceptions, views
from rest_framework.response import Response

from surgvision.errors import InputError


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    refusal = exceptions.ParseError(str(error)) if isinstance(error, InputError) else error
    return views.exception_handler(refusal, context)
