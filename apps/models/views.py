from uuid import UUID

from django.http import HttpRequest, HttpResponse

from apps.models.models import Model
from apps.projects.access import find, render_detail, render_list
from apps.projects.models import Project


def models(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render_list(
        request, find(Project, request, pk), Model.objects.prefetch_related("cases", "datasets")
    )


def model(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render_detail(request, find(Model, request, pk))
