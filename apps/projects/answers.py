"""What a page's action tells the API, which has no page to show."""

from typing import Any

from django.http import HttpResponse


def made(response: HttpResponse, **facts: Any) -> HttpResponse:
    """Marks the action as done, and gives what it made."""
    response.made = facts  # type: ignore[attr-defined]
    return response


def what_was_made(response: object) -> dict[str, Any] | None:
    return getattr(response, "made", None)
