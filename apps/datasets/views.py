from uuid import UUID

from django.http import HttpRequest, HttpResponse

from apps.datasets.models import Dataset
from apps.projects.access import find, render_list
from apps.projects.models import Project


def datasets(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render_list(
        request, find(Project, request, pk), Dataset.objects.select_related("recording__case")
    )
