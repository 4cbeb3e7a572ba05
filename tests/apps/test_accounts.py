import os
import re
import subprocess
import sys
from datetime import timedelta

import pytest
from allauth.mfa.totp.internal import auth
from django.core.cache import cache
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from apps.projects.invitations import first_account_path, invite
from apps.projects.models import Invitation, Token, User
from tests.installation import PASSWORD

ACCOUNT = {"username": "new", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture(autouse=True)
def no_failed_logins_yet():
    cache.clear()


def sign_in(password):
    client = Client()
    client.post(reverse("account_login"), {"login": "new", "password": password})
    return client.get(reverse("tokens")).status_code == 200


def test_the_first_link_works_once_and_is_not_offered_again(db):
    stale, link = first_account_path(), first_account_path()
    assert Client().post(stale, ACCOUNT).status_code == 404
    assert "Upload a recording" in Client().post(link, ACCOUNT, follow=True).text
    assert Client().post(link, ACCOUNT | {"username": "second"}).status_code == 404
    assert (User.objects.count(), first_account_path()) == (1, None)


def test_an_invitation_expires(owner):
    link = invite(owner.project)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().post(link, ACCOUNT).status_code == 404


def test_nobody_signs_up_without_an_invitation(db):
    Client().post(reverse("account_signup"), ACCOUNT)
    assert not User.objects.exists()


def test_an_invitation_by_mail_gives_its_role_and_a_lost_password_is_reset(
    owner, settings, mailoutbox
):
    settings.CAN_MAIL = True
    answer = owner.act("invite", owner.project.pk, role="reviewer", email="new@example.org").json()
    assert answer["link"] in mailoutbox[0].body
    home = Client().post(answer["link"], ACCOUNT | {"email": "new@example.org"}, follow=True)
    assert "Nothing has been shared" in home.text
    assert owner.project.memberships.get(user__username="new").role == "reviewer"

    client, changed = Client(), "another long phrase"
    client.post(reverse("account_reset_password"), {"email": "new@example.org"})
    form = client.get(re.search(r"http\S+/key/\S+", mailoutbox[1].body)[0])["Location"]
    client.post(form, {"password1": changed, "password2": changed})
    assert (sign_in(PASSWORD), sign_in(changed)) == (False, True)


def test_failed_logins_are_limited(db):
    Client().post(first_account_path(), ACCOUNT)
    assert sign_in(PASSWORD)
    assert not any(sign_in(guess) for guess in (*"abcde", PASSWORD))


def test_a_second_factor_is_asked_for_once_it_is_set_up(db):
    Client().post(first_account_path(), ACCOUNT)
    (client := Client()).post(reverse("account_login"), {"login": "new", "password": PASSWORD})
    client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    secret = client.get(reverse("mfa_activate_totp")).context["form"].secret
    code = auth.hotp_value(secret, next(auth.yield_hotp_counters_from_time()))
    client.post(reverse("mfa_activate_totp"), {"code": auth.format_hotp_value(code)})
    assert not sign_in(PASSWORD)


def test_removal_takes_effect_at_once_and_the_last_owner_stays(owner, colleague):
    editor, project = colleague("editor"), owner.project.pk
    kept = invite(owner.project, "owner")
    assert "needs an owner" in owner.act("leave", project).json()["detail"]
    assert owner.act("set-role", project, owner.user.pk, role="viewer").status_code == 400
    owner.act("remove-member", project, editor.user.pk)
    editor.post(kept)
    assert editor.get(owner.project.get_absolute_url()).status_code == 404
    assert editor.act("projects-list", name="Mine").status_code == 403

    heir = colleague("viewer")
    owner.act("set-role", project, heir.user.pk, role="owner")
    assert owner.act("leave", project).status_code == 200
    assert list(owner.project.members.all()) == [heir.user]


def test_a_token_is_stored_hashed_and_works_until_revoked(owner):
    secret = owner.post(reverse("tokens"), {"name": "Laptop"}).context["secret"]
    assert secret not in str(Token.objects.values().get())
    script = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})
    made = script.post(reverse("api:projects-list"), {"name": "Second"}, "application/json")
    assert str(owner.user.projects.get(name="Second").pk) == made.json()["id"]
    owner.post(reverse("revoke-token", args=[Token.objects.get().pk]))
    assert script.get(reverse("api:projects-list")).status_code == 403


def test_the_settings_behind_https_are_clean_and_so_is_the_schema(tmp_path):
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "surgweb.settings",
        "SURGWEB_DATA": str(tmp_path),
        "SURGWEB_URL": "https://surgweb.example.org",
    }
    del environment["DJANGO_ALLOW_ASYNC_UNSAFE"]
    for command in ("check --deploy --fail-level WARNING", "spectacular --validate --fail-on-warn"):
        run = [sys.executable, "manage.py", *command.split()]
        done = subprocess.run(run, env=environment, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stderr) == (0, "")
