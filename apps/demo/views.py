from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from apps.demo import pipeline
from apps.jobs.views import follow
from apps.projects.access import find, signed_in
from apps.projects.models import Project


@require_POST
def demo(request: HttpRequest, pk: UUID) -> HttpResponse:
    return follow(pipeline.demo(find(Project, request, pk), signed_in(request)))
