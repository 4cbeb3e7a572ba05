from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.datasets.models import Dataset
from apps.jobs.models import Job
from apps.projects.access import find, render, render_list
from apps.projects.models import Project
from apps.recordings.models import Case, Recording


def datasets(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render_list(
        request, find(Project, request, pk), Dataset.objects.select_related("recording__case")
    )


@require_POST
def lock(request: HttpRequest, pk: UUID) -> HttpResponse:
    recording = find(Recording, request, pk)
    Case.objects.filter(recording=recording).update(is_locked="unlock" not in request.POST)
    return redirect(recording)


def wait(request: HttpRequest, pk: UUID) -> HttpResponse:
    """A short job's progress, within the page that asked for it, which reloads when it ends."""
    job = find(Job, request, pk)
    if job.is_active:
        return render(request, "jobs/progress.html", {"job": job})
    return HttpResponseClientRefresh()
