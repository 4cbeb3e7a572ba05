"""How django-allauth fits in: nobody signs up without an invitation, by any way in."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from apps.projects.invitations import open_invitations, spend
from apps.projects.models import Token, User
from apps.projects.secret_links import hashed

INVITATION = "invitation"  # in the session, while its holder is away at their provider


class ClosedSignUp(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False


class InvitedSignUp(DefaultSocialAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return open_invitations(request.session.get(INVITATION, "")).exists()

    @transaction.atomic
    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> User:
        user: User = super().save_user(request, sociallogin, form)
        if not spend(request.session.pop(INVITATION, ""), user):
            raise PermissionDenied("This invitation has been used.")
        return user


class PersonalToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        valid = Token.objects.filter(token_hash=hashed(key), user__is_active=True)
        if not (token := valid.select_related("user").first()):
            raise AuthenticationFailed("This token is wrong, or has been revoked.")
        return token.user, token
