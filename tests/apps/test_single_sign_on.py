import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client
from django.urls import reverse

from apps.projects.invitations import invite


class Provider(BaseHTTPRequestHandler):
    """Knows one person, and takes any code for them."""

    def do_GET(self):
        root = f"http://127.0.0.1:{self.server.server_port}"
        endpoints = {
            f"{name}_endpoint": f"{root}/{name}" for name in ("authorization", "token", "userinfo")
        }
        answers = {
            "/.well-known/openid-configuration": {"issuer": root, **endpoints},
            "/token": {"access_token": "any", "token_type": "Bearer"},
            "/userinfo": {"sub": "1", "preferred_username": "visitor"},
        }
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answers[self.path]).encode())

    do_POST = do_GET


@pytest.fixture
def provider(settings):
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        app = {"provider_id": "sso", "name": "single sign-on", "client_id": "a", "secret": "b"}
        app["settings"] = {"server_url": f"http://127.0.0.1:{server.server_port}"}
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
        yield
        server.shutdown()


def sign_on(client):
    away = client.post(reverse("openid_connect_login", args=["sso"]))["Location"]
    state = parse_qs(urlsplit(away).query)["state"][0]
    client.get(reverse("openid_connect_callback", args=["sso"]), {"code": "any", "state": state})
    return client.get(reverse("tokens")).status_code == 200


def test_single_sign_on_admits_only_the_invited(provider, owner):
    assert not sign_on(Client())
    invited = Client()
    assert "Continue with single sign-on" in invited.get(invite(owner.project, "reviewer")).text
    assert sign_on(invited)
    assert owner.project.memberships.get(user__username="visitor").role == "reviewer"
    assert sign_on(Client())
