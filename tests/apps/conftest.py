"""One cast for the apps' tests. Jobs run in this process; tests/system has the real workers."""

from urllib.parse import urlencode

import pytest
from django.test import Client

from apps.jobs import lifecycle
from apps.projects.models import Project, User
from apps.recordings.models import Recording
from workers.child import attempt


class Person(Client):
    def __init__(self, name):
        super().__init__()
        self.user = User.objects.create_user(name)
        self.project = Project.objects.create(name=f"Project of {name}")
        self.project.members.add(self.user)
        self.force_login(self.user)

    def new_recording(self, name="phantom", case=""):
        details = {"project": self.project.pk, "name": name, "case": case}
        return Recording.objects.get(
            pk=self.post("/api/v1/recordings/", details, "application/json").json()["id"]
        )

    def send(self, recording, path, content, size=None, offset=0):
        query = urlencode(
            {"path": path, "size": size or len(content), "modified_ms": 5, "offset": offset}
        )
        return self.put(f"/api/v1/recordings/{recording.pk}/files/?{query}", content)

    def check(self, recording):
        page = self.post(f"/api/v1/recordings/{recording.pk}/check/").json()["page"]
        self.work(recording)
        return page

    def work(self, recording):
        recording.refresh_from_db()
        if recording.check_job and (job := lifecycle.claim(recording.check_job.pk)):
            attempt(job.pk, job.attempt)
        recording.refresh_from_db()

    def upload(self, folder, **details):
        recording = self.new_recording(**details)
        for path in folder.iterdir():
            assert self.send(recording, path.name, path.read_bytes()).status_code == 200
        self.check(recording)
        return recording


@pytest.fixture
def owner(db):
    return Person("owner")


@pytest.fixture
def outsider(db):
    return Person("outsider")
