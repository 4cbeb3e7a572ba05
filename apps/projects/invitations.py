"""One-time links. Only their hashes are stored."""

import hashlib
import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from apps.projects.models import Invitation, Project, User

_LIFETIME = timedelta(days=7)


def invite(project: Project | None) -> str:
    token = secrets.token_urlsafe(32)
    Invitation.objects.create(
        token_hash=_hash(token), project=project, expires_at=timezone.now() + _LIFETIME
    )
    return reverse("join", args=[token])


def first_account_path() -> str | None:
    """A new link while there is no account. Earlier ones stop working."""
    Invitation.objects.filter(project=None).delete()
    return None if User.objects.exists() else invite(None)


def open_invitations(token: str) -> QuerySet[Invitation]:
    return Invitation.objects.filter(token_hash=_hash(token), expires_at__gt=timezone.now())


def admit(user: User, invitation: Invitation) -> None:
    if invitation.project:
        user.projects.add(invitation.project)
    else:  # `surgweb demo` may have made a project before there was anyone to own it
        user.projects.add(
            *Project.objects.filter(members=None) or [Project.objects.create(name="My project")]
        )


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
