import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import get_resolver, reverse
from django.utils import timezone

from apps.jobs.models import Job
from apps.projects.invitations import first_account_path, invite
from apps.projects.models import Invitation, User
from tests.installation import PASSWORD

PUBLIC = {"healthz", "login", "join"}
FOR_ANY_ACCOUNT = {"home", "logout", "projects", "api-recordings"}
ACCOUNT = {"username": "new", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def rows(tracking_rows, graph_rows, exchange_rows):
    return tracking_rows | graph_rows | exchange_rows


def routes():
    for entry in get_resolver().url_patterns:
        yield from getattr(entry, "url_patterns", [entry])


def private_addresses(rows):
    """A new route fails here until it names a row or is listed as open."""
    for route in routes():
        if route.name not in PUBLIC | FOR_ANY_ACCOUNT:
            values = rows | {"pk": rows[re.search(r"(\w+)/<uuid:pk>", str(route.pattern))[1]].pk}
            yield reverse(
                route.name, kwargs={name: values[name] for name in route.pattern.converters}
            )


def test_only_members_reach_anything_of_a_project(rows, owner, outsider):
    for address in private_addresses(rows):
        assert owner.get(address).status_code in (200, 400, 405), address
        for method in ("GET", "POST", "PUT"):
            assert outsider.generic(method, address).status_code in (404, 405), address
            answer = Client().generic(method, address)
            assert answer.status_code == 403 or answer.url.startswith("/login/"), address
    for name in FOR_ANY_ACCOUNT:
        answer = Client().get(reverse(name))
        assert answer.status_code == 403 or answer.url.startswith("/login/"), name


def test_names_stay_text_on_every_page(rows, owner):
    pages = [owner.get(address) for address in private_addresses(rows)]
    html = "".join(page.text for page in pages if page["Content-Type"].startswith("text/html"))
    assert "&lt;i&gt;" in html
    assert "<i>" not in html


def test_another_project_s_rows_cannot_be_named(rows, outsider, recording):
    own, jobs_before = outsider.upload(recording), Job.objects.count()
    for action, fields in {
        "analyse": {"recordings": rows["recordings"].pk},
        "label": {"recordings": rows["recordings"].pk},
        "train": {"datasets": rows["datasets"].pk},
        "track": {"recordings": own.pk, "model": rows["models"].pk},
    }.items():
        assert (
            outsider.post(reverse("launch", args=[outsider.project.pk, action]), fields)
            .context["form"]
            .errors
        )
    details = {"project": rows["projects"].pk, "name": "x"}
    assert outsider.post(reverse("api-recordings"), details, "application/json").status_code == 404
    assert Job.objects.count() == jobs_before


def test_a_score_counts_as_held_out_only_on_an_unseen_case(rows, owner):
    result = rows["results"]
    result.scores = {"dice": 0.912, "frames": 3}
    result.save()
    assert "Not validated" in owner.get(result.get_absolute_url()).text
    rows["models"].cases.clear()
    assert "has not seen: Dice 0.912" in owner.get(result.get_absolute_url()).text


def test_the_first_link_works_once_and_is_not_offered_again(db):
    stale, link = first_account_path(), first_account_path()
    assert Client().post(stale, ACCOUNT).status_code == 404
    assert "Upload a recording" in Client().post(link, ACCOUNT, follow=True).text
    assert Client().post(link, ACCOUNT | {"username": "second"}).status_code == 404
    assert (User.objects.count(), first_account_path()) == (1, None)


def test_an_invited_member_sees_the_project_until_removed(owner, outsider):
    page = owner.project.get_absolute_url()
    outsider.post(invite(owner.project))
    assert outsider.get(page).status_code == 200
    kept = invite(owner.project)
    for member in (outsider.user, owner.user):
        owner.post(reverse("remove-member", args=[owner.project.pk, member.pk]))
    outsider.post(kept)
    assert (outsider.get(page).status_code, owner.get(page).status_code) == (404, 200)


def test_an_invitation_expires(owner):
    link = invite(owner.project)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().post(link, ACCOUNT).status_code == 404


def test_the_migrations_match_the_models(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes" in capsys.readouterr().out
