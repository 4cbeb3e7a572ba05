"""A real `surgweb serve`, and a way to talk to it."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import psutil

PASSWORD = "a long pass phrase"
UUID = r"[0-9a-f-]{36}"


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.2)
    return answer


class Installation:
    def __init__(self, data, command=(sys.executable, "-m", "surgweb", "serve"), **environment):
        self.data, self._command, self._port = data, command, "0"
        self._environment = os.environ | {"SURGWEB_DATA": str(data)} | environment
        self._cookies = CookieJar()
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self._cookies))

    def __enter__(self):
        self.start()
        self.process.stdout.readline()
        self.first_link = self.process.stdout.readline().strip()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.process = subprocess.Popen(
            [*self._command, "--port", self._port],
            env=self._environment,
            cwd=self.data.parent,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address, self._port = re.search(
            r"(http://\S+:(\d+))", self.process.stdout.readline()
        ).groups()
        assert self.get("/healthz") == "ok"

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=60)

    def children(self, naming=""):
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):  # it may end while we look
                found += [child] if naming in " ".join(child.cmdline()) else []
        return found

    def _send(self, path, method="GET", body=None, **headers):
        headers["X-CSRFToken"] = next((c.value for c in self._cookies if c.name == "csrftoken"), "")
        with self._opener.open(
            Request(self.address + path, body, headers, method=method), timeout=60
        ) as answer:
            return answer.url.removeprefix(self.address), answer.read().decode()

    def get(self, path):
        return self._send(path)[1]

    def post(self, path, **fields):
        """Returns the path that the form leads to."""
        return self._send(path, "POST", urlencode(fields).encode())[0]

    def submit(self, path, **fields):
        """Returns the page that the form leads to."""
        return self._send(path, "POST", urlencode(fields).encode())[1]

    def sign_up(self):
        link = self.first_link.removeprefix(self.address)
        self.get(link)
        self.project = self.post(link, username="owner", password1=PASSWORD, password2=PASSWORD)

    def upload(self, folder):
        """Returns the recording's id, once it is ready."""
        details = json.dumps({"project": re.search(UUID, self.project)[0], "name": folder.name})
        made = json.loads(
            self._send(
                "/api/v1/recordings/",
                "POST",
                details.encode(),
                **{"Content-Type": "application/json"},
            )[1]
        )
        api = f"/api/v1/recordings/{made['id']}"
        for path in folder.iterdir():
            query = urlencode({"path": path.name, "size": path.stat().st_size, "modified_ms": 0})
            self._send(
                f"{api}/files/?{query}",
                "PUT",
                path.read_bytes(),
                **{"Content-Type": "application/octet-stream"},
            )
        job = json.loads(self._send(f"{api}/check/", "POST", b"")[1])["job"]
        self.wait_for(f"/jobs/{job}/", "Took ")
        return made["id"]

    def wait_for(self, path, text):
        def shows_it():
            page = self.get(path)
            assert text in page or 'class="problem"' not in page, re.search(
                r'class="problem">(.*)', page
            )[1]
            return text in page and page

        return wait_until(shows_it)
