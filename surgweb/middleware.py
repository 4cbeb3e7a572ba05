from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

# plotly sets styles from script, and draws its icons from data addresses.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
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
