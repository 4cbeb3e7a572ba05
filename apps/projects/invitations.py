"""One-time links that admit someone."""

from datetime import timedelta

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from apps.projects.models import Invitation, Project, Role, User
from apps.projects.secret_links import hashed, new_secret

_LIFETIME = timedelta(days=7)


def invite(project: Project | None, role: str = Role.VIEWER) -> str:
    token, token_hash = new_secret()
    Invitation.objects.create(
        token_hash=token_hash, project=project, role=role, expires_at=timezone.now() + _LIFETIME
    )
    return reverse("join", args=[token])


def first_account_path() -> str | None:
    """A new link while there is no account. Earlier ones stop working."""
    Invitation.objects.filter(project=None).delete()
    return None if User.objects.exists() else invite(None, Role.OWNER)


def open_invitations(token: str) -> QuerySet[Invitation]:
    return Invitation.objects.filter(token_hash=hashed(token), expires_at__gt=timezone.now())


def spend(token: str, user: User) -> Invitation | None:
    """None if someone else was quicker."""
    invitation = open_invitations(token).first()
    if not invitation or not open_invitations(token).delete()[0]:
        return None
    if invitation.project:
        invitation.project.admit(user, invitation.role)
    else:  # `surgweb demo` may have made a project before there was anyone to own it
        unowned = Project.objects.filter(members=None)
        for project in unowned or [Project.objects.create(name="My project")]:
            project.admit(user, Role.OWNER)
    return invitation
