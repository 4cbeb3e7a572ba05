from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from apps.projects.access import render
from surgvision.errors import InputError

# plotly sets styles from script, and draws its icons from data addresses.
_POLICY = (
    "default-src 'self'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'; "
    f"form-action 'self' {settings.OIDC_ORIGIN}"
)
View = Callable[[HttpRequest], HttpResponse]


def private_pages(get_response: View) -> View:
    """Pages load nothing from other hosts, and no shared cache keeps them."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    return middleware


class Refusals(MiddlewareMixin):
    """A page for a button that could not do its work."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return render(request, "refusal.html", {"problem": error}, status=400)
        return None
