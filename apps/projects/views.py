from uuid import UUID

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.projects.access import find, signed_in
from apps.projects.forms import AccountForm, ProjectForm
from apps.projects.invitations import admit, invite, open_invitations
from apps.projects.models import Project


def home(request: HttpRequest) -> HttpResponse:
    visible = list(Project.objects.visible_to(request.user)[:2])
    return redirect(visible[0] if len(visible) == 1 else "projects")


def projects(request: HttpRequest) -> HttpResponse:
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        project = form.save()
        project.members.add(signed_in(request))
        return redirect(project)
    context = {"form": form, "projects": Project.objects.visible_to(request.user)}
    return render(request, "projects/list.html", context)


def members(request: HttpRequest, pk: UUID) -> HttpResponse:
    project = find(Project, request, pk)
    link = request.build_absolute_uri(invite(project)) if request.method == "POST" else None
    return render(
        request, "projects/members.html", {"project": project, "section": "members", "link": link}
    )


@require_POST
def remove_member(request: HttpRequest, pk: UUID, member: int) -> HttpResponse:
    project = find(Project, request, pk)
    if member != request.user.pk:  # so a project always keeps someone
        project.members.remove(member)
        project.invitation_set.all().delete()  # they may have kept a link to come back by
    return redirect("members", pk)


@login_not_required
def join(request: HttpRequest, token: str) -> HttpResponse:
    if not (invitation := open_invitations(token).first()):
        return render(request, "projects/link_spent.html", status=404)
    form = None if request.user.is_authenticated else AccountForm(request.POST or None)
    if request.method != "POST" or (form and not form.is_valid()):
        return render(request, "projects/join.html", {"form": form, "invitation": invitation})
    with transaction.atomic():
        if not open_invitations(token).delete()[0]:
            return render(request, "projects/link_spent.html", status=404)
        user = form.save() if form else signed_in(request)
        admit(user, invitation)
    login(request, user)
    return redirect(invitation.project or "home")
