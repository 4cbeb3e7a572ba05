"""How quickly lists answer in a project of 10,000 recordings and 100,000 jobs.

usage: python -m benchmarks.lists

The rows are made up, in a new SQLite database. Times are Django's own, without a network.
"""

import os
import tempfile
import time

import django
import numpy as np

from benchmarks.measure import show

_RECORDINGS, _JOBS, _REQUESTS = 10_000, 100_000, 40


def main() -> None:
    from django.core.management import call_command
    from django.test import Client

    from apps.jobs.models import Job
    from apps.projects.models import Project, Role, Tag, User
    from apps.recordings.models import Case, Recording

    call_command("migrate", verbosity=0)
    project, user = Project.objects.create(name="Large"), User.objects.create_user("owner")
    project.admit(user, Role.OWNER)
    jobs = Job.objects.bulk_create(
        Job(project=project, name=f"Job {number}", state=Job.State.SUCCEEDED, launched_by=user)
        for number in range(_JOBS)
    )
    cases = Case.objects.bulk_create(
        Case(project=project, name=f"Case {number}") for number in range(_RECORDINGS // 2)
    )
    recordings = Recording.objects.bulk_create(
        Recording(project=project, name=f"Recording {at}", case=cases[at // 2], check_job=jobs[at])
        for at in range(_RECORDINGS)
    )
    Tag.objects.bulk_create(Tag(project=project, object_id=r.pk, name="a") for r in recordings[::3])
    client, pages = Client(HTTP_HOST="localhost"), f"/projects/{project.pk}/"
    client.force_login(user)
    for address in (
        *(f"{pages}{query}" for query in ("", "?page=last", "?q=case+77", "?tag=a")),
        *(f"{pages}jobs/{query}" for query in ("", "?page=last", "?q=777", "?state=succeeded")),
        *(f"/api/v1/{each}" for each in ("recordings/", "jobs/", "jobs/?page=last", "jobs/?q=777")),
    ):
        times_ms = []
        for _ in range(_REQUESTS):
            started = time.perf_counter()
            assert client.get(address).status_code == 200
            times_ms.append(1000 * (time.perf_counter() - started))
        show(address.replace(pages, "project/"), {"p95_ms": round(np.percentile(times_ms[1:], 95))})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"SURGWEB_DATA": data, "DJANGO_SETTINGS_MODULE": "surgweb.settings"}
        django.setup()
        main()
